package verify

import "context"

// These checks are for what the operator assumes in a large scope, where it looks runners up by name.

func (r *run) checkNameFilter(ctx context.Context) (Result, error) {
	filters, err := r.client.FiltersByName(ctx, r.created.id.with("absent"))
	if !filters {
		return warning("It answered with other runners.").means("Beside over 200 runners, its requests grow with those of other teams."), err
	}
	return passed("It answered with no runner to a name that none has."), err
}

func (r *run) checkSetRunnerLookup(ctx context.Context) (Result, error) {
	entry, hasState, err := r.service.LookUpRunner(ctx, r.setRunnerName())
	switch {
	case err != nil:
		return Result{}, err
	case !hasState:
		return warning("It gave no state.").means("Beside over 200 runners, it asks the REST API instead, which spends the rate limit."), nil
	case !entry.Found:
		return fault("It did not find the runner by name."), nil
	case entry.Online || entry.Busy:
		return fault("It shows a runner that never connected as online or busy."), nil
	default:
		return passed("It showed the runner as offline and not busy."), nil
	}
}
