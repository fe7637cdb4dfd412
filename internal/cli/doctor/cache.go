package doctor

import (
	"context"
	"fmt"

	authorizationv1 "k8s.io/api/authorization/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/cli/verdict"
	"github.com/runneroperator/runner-operator/internal/github"
	"github.com/runneroperator/runner-operator/internal/kube"
	"github.com/runneroperator/runner-operator/internal/runner"
	"github.com/runneroperator/runner-operator/internal/volumes"
)

const cacheCheck = "cache"

// checkCache asks whether the pool can get volumes. No finding is a fault, because jobs run without them.
func (e *examination) checkCache(ctx context.Context) {
	if e.gar.Spec.Cache == nil {
		return
	}
	e.checkStorageClass(ctx)
	e.checkClaimPermissions(ctx)

	holder := runner.NewNames(e.gar.Name, e.gar.UID).New()
	claim := kube.NewCacheClaim(e.gar, volumes.NameFor(holder), holder)
	// Setting an owner can take a permission that only the operator needs.
	claim.OwnerReferences = nil
	switch err := e.opCtx.Create(ctx, claim, client.DryRunAll); {
	case err == nil:
		e.ok(cacheCheck, "The API server accepts a new cache volume in a dry run.")
	case kube.LacksPermission(err) || kube.OutcomeUnknown(err):
		e.readFailed(cacheCheck, "try a cache volume in a dry run", err)
	default:
		e.add(findingOf(cacheCheck, verdict.Warning, kube.ClaimCallFailed("create another cache volume in a dry run", err)))
	}
}

func (e *examination) checkStorageClass(ctx context.Context) {
	name := e.gar.Spec.Cache.Volume.StorageClassName
	if name == nil || *name == "" {
		return
	}
	var class storagev1.StorageClass
	switch err := e.opCtx.Get(ctx, client.ObjectKey{Name: *name}, &class); {
	case apierrors.IsNotFound(err):
		e.found(cacheCheck, verdict.Warning, fmt.Sprintf("The cluster has no StorageClass %q, so only volumes that were made by hand can be bound.", *name),
			"Correct spec.cache.volume.storageClassName. kubectl get storageclass lists the classes.")
	case err != nil:
		e.readFailed(cacheCheck, "read the cache's StorageClass", err)
	case class.ReclaimPolicy != nil && *class.ReclaimPolicy == "Retain":
		e.found(cacheCheck, verdict.Warning, fmt.Sprintf("StorageClass %q retains volumes, so each one that the pool discards stays and costs money.", *name),
			"Use a class with reclaimPolicy: Delete.")
	}
}

// checkClaimPermissions finds an install with older RBAC before its first job. It says nothing if the user may not ask.
func (e *examination) checkClaimPermissions(ctx context.Context) {
	operator, _ := e.opCtx.OperatorFor(ctx, e.gar.Namespace)
	if operator == nil {
		return
	}
	for _, verb := range []string{"list", "create", "patch", "delete"} {
		wanted := authorizationv1.ResourceAttributes{Namespace: e.gar.Namespace, Verb: verb, Resource: "persistentvolumeclaims"}
		if allowed, err := e.opCtx.Allows(ctx, operator, wanted); err == nil && !allowed {
			e.add(Finding{cacheCheck, verdict.Warning, v1alpha1.ReasonCacheUnavailable,
				fmt.Sprintf("Deployment %s may not %s persistentvolumeclaims, so the pool's cache does not work.", operator, verb),
				"Apply this release's RBAC."})
			return
		}
	}
}

// checkCacheTrust warns if strangers can write the cache. The group is nil for a pool of one repository.
func (e *examination) checkCacheTrust(ctx context.Context, gh *github.Client, group *github.Group) {
	const risk = "so a pull request from a fork can read the cache, and leave code in it that later jobs run."
	spec := &e.gar.Spec
	switch {
	case spec.Cache == nil:
	case group != nil && group.AllowsPublicRepositories:
		e.found(cacheCheck, verdict.Warning, fmt.Sprintf("Runner group %q allows public repositories, %s", group.Name, risk),
			"Move the pool to a runner group that excludes them, and give them a pool with no cache.")
	case spec.Repository != "":
		repository := spec.Organization + "/" + spec.Repository
		if public, err := gh.IsPublic(ctx, repository); err != nil {
			e.found(cacheCheck, verdict.Unchecked, fmt.Sprintf("It is not known whether %s is public.", repository), "If it is, remove spec.cache.")
		} else if public {
			e.found(cacheCheck, verdict.Warning, fmt.Sprintf("Repository %s is public, %s", repository, risk),
				"Remove spec.cache, or keep the pool for jobs that hold no secrets and publish nothing.")
		}
	}
}
