package doctor

// checkSpares says how many spare runners idleWindow asks for, since a job that waits may have found none.
func (e *examination) checkSpares() {
	if spares := e.gar.Status.Spares; spares != nil {
		e.ok("spares", "idleWindow sets the spare runners to %d. %s", spares.Desired, spares.Message)
	}
}
