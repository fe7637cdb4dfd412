package cluster

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// productName is in the image or the labels of every installation, and of GARO's too.
const productName = "runner-operator"

// Operator is a Deployment of the operator, with as many of its settings as the user may read.
type Operator struct {
	*appsv1.Deployment
	Settings Settings
}

func (o *Operator) String() string { return o.Namespace + "/" + o.Name }

// Watches reports whether the operator may be serving a namespace.
func (o *Operator) Watches(namespace string) bool {
	watched := strings.FieldsFunc(o.Settings[WatchNamespace], func(r rune) bool { return r == ',' || r == ' ' })
	return len(watched) == 0 || namespace == "" || slices.Contains(watched, namespace)
}

func (c *Cluster) namedOperator(ctx context.Context, name string) (*Operator, error) {
	key := client.ObjectKey{Namespace: c.Namespace, Name: name}
	if namespace, rest, ok := strings.Cut(name, "/"); ok {
		key = client.ObjectKey{Namespace: namespace, Name: rest}
	}
	var deployment appsv1.Deployment
	if err := c.Get(ctx, key, &deployment); err != nil {
		return nil, fmt.Errorf("reading the Deployment that --operator names: %w", err)
	}
	return c.readOperator(ctx, &deployment), nil
}

// findOperators returns the Deployments that look like the operator. The error says that some may have been missed.
func (c *Cluster) findOperators(ctx context.Context) ([]*Operator, error) {
	found, err := c.operatorsIn(ctx, "")
	if err != nil {
		for _, namespace := range slices.Compact([]string{c.Namespace, productName}) {
			some, _ := c.operatorsIn(ctx, namespace)
			found = append(found, some...)
		}
	}
	return found, err
}

func (c *Cluster) operatorsIn(ctx context.Context, namespace string) ([]*Operator, error) {
	var found []*Operator
	err := each(ctx, c, &appsv1.DeploymentList{}, client.InNamespace(namespace), func(deployment *appsv1.Deployment) {
		manager := managerOf(deployment)
		if strings.Contains(manager.Image+" "+deployment.Spec.Template.Labels["app.kubernetes.io/name"], productName) &&
			(len(manager.Command) == 0 || isManager(manager)) {
			found = append(found, c.readOperator(ctx, deployment))
		}
	})
	return found, err
}

func isManager(container corev1.Container) bool {
	return len(container.Command) > 0 && container.Command[0] == "/manager"
}

func managerOf(deployment *appsv1.Deployment) corev1.Container {
	containers := deployment.Spec.Template.Spec.Containers
	return containers[max(0, slices.IndexFunc(containers, isManager))]
}

// mayReadSecrets reports whether a Deployment can already read the Secrets of a namespace, or of all for "".
// Anyone can make a Deployment that looks like the operator and names a host of theirs. Trusting only one that
// could read the credentials anyway gives such a person nothing.
func (c *Cluster) mayReadSecrets(ctx context.Context, operator *Operator, namespace string) bool {
	if operator.Namespace == namespace {
		return true
	}
	allowed, _ := c.Allows(ctx, operator, authorizationv1.ResourceAttributes{Namespace: namespace, Verb: "get", Resource: "secrets"})
	return allowed
}

// Allows reports whether a Deployment's service account has a permission.
func (c *Cluster) Allows(ctx context.Context, operator *Operator, wanted authorizationv1.ResourceAttributes) (bool, error) {
	account := cmp.Or(operator.Spec.Template.Spec.ServiceAccountName, "default")
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User:               "system:serviceaccount:" + operator.Namespace + ":" + account,
		Groups:             []string{"system:serviceaccounts", "system:serviceaccounts:" + operator.Namespace, "system:authenticated"},
		ResourceAttributes: &wanted,
	}}
	err := c.Create(ctx, review)
	return err == nil && review.Status.Allowed, err
}
