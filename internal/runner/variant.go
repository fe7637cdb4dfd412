package runner

// Variant says which of a pool's pods a Create builds.
type Variant struct {
	// Hash is that of the spec which the pod is made from.
	Hash string
	// Fallback gives the pod the placement of spec.fallback.
	Fallback bool
}
