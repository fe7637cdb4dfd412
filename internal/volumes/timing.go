package volumes

import "time"

const (
	// listInterval is the time between two lists of a pool's claims at rest, and so how long a clear may go unnoticed.
	listInterval = 15 * time.Second
	// bindingListInterval is the same while a claim waits to be bound.
	bindingListInterval = 2 * time.Second
	// ambiguousWriteTimeout is how long a create that got no answer may still take effect.
	ambiguousWriteTimeout = 50 * time.Second

	// handOverTimeout is how long a new pod waits for a volume that is about to be free, rather than start cold.
	handOverTimeout = 10 * time.Second

	// pinnedTimeout is how long a pod waits for the node or zone of its volume, once the scheduler blames the volume.
	pinnedTimeout = 15 * time.Second
	// bindTimeout is how long it waits for its claim to be bound.
	bindTimeout = time.Minute

	// warmPause is how long older volumes are passed over after one has held up its pod. They may share its node.
	warmPause = 2 * time.Minute
	// freshPause is how long no volume is made after a new one has held up its pod.
	freshPause = 10 * time.Minute
	// writePause is how long a write that failed is not tried again. The try delays no job, so this is short.
	writePause = 10 * time.Second
	// setbackTTL is how long after its pause a pool still reports that it could not make a volume, if no runner lacks one.
	setbackTTL = 10 * time.Minute
)

// slowTimeout is how long a pod may wait for something that its volume may or may not be to blame for. It follows
// spec.startTimeout, because a slow image pull looks the same as a volume that cannot be mounted.
func slowTimeout(startTimeout time.Duration) time.Duration { return max(time.Minute, startTimeout/4) }
