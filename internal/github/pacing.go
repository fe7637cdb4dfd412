package github

import "context"

// Pacer waits until a request may be sent. The request calls done when it has ended.
type Pacer func(context.Context) (done func(), err error)

type pacerKey struct{}

// WithPacer returns a context in which each page of a list waits for pacer. That wait is no part of its timeout.
func WithPacer(ctx context.Context, pacer Pacer) context.Context {
	return context.WithValue(ctx, pacerKey{}, pacer)
}

func awaitPacer(ctx context.Context) (done func(), err error) {
	if pacer, ok := ctx.Value(pacerKey{}).(Pacer); ok {
		return pacer(ctx)
	}
	return func() {}, nil
}
