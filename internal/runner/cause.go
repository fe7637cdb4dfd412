package runner

// Fix completes a sentence with what prevents a loss of this cause.
func (c Cause) Fix() string { return losses[c].fix }
