package github

// Waiting counts the scale sets of the scope and credential that are between BeginWaiting and its end.
func (s ScaleSets) Waiting() int { return int(s.client.shared.waitingSets.Load()) }

// BeginWaiting counts a scale set as one whose jobs wait, until end is called.
func (s ScaleSets) BeginWaiting() (end func()) {
	s.client.shared.waitingSets.Add(1)
	return func() { s.client.shared.waitingSets.Add(-1) }
}
