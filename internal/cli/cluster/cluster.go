// Package cluster reads a cluster with the user's permissions: the pools, their pods and the operator's settings.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/pager"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/runneroperator/runner-operator/api/v1alpha1"
	"github.com/runneroperator/runner-operator/internal/kube"
)

// CRDName is the name of the pools' CustomResourceDefinition.
const CRDName = "githubactionrunners.garo.tietoevry.com"

// defaultTimeout bounds a request unless --request-timeout does.
const defaultTimeout = 30 * time.Second

// ErrNoCRD means that the cluster does not know pools.
var ErrNoCRD = errors.New("the cluster has no CRD " + CRDName)

// Cluster is a client with the user's permissions.
type Cluster struct {
	client.Client
	// Namespace is that of --namespace, or of the current context.
	Namespace string
}

// Connect reads the user's kubeconfig. It sends no request.
func Connect(kubeFlags *genericclioptions.ConfigFlags) (*Cluster, error) {
	loader := kubeFlags.ToRawKubeConfigLoader()
	config, err := loader.ClientConfig()
	// With no kubeconfig, kubectl's flags fall back on localhost:8080, which is never what was meant.
	if raw, _ := loader.RawConfig(); clientcmd.IsEmptyConfig(err) ||
		err == nil && len(raw.Clusters) == 0 && *kubeFlags.APIServer == "" && config.Host == clientcmd.ClusterDefaults.Server {
		return nil, errors.New("no cluster is configured: set KUBECONFIG, or pass --kubeconfig")
	}
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	namespace, _, err := loader.Namespace()
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	config.QPS, config.Burst = 50, 100
	config.WarningHandler = rest.NoWarnings{}

	types := runtime.NewScheme()
	if err := errors.Join(scheme.AddToScheme(types), v1alpha1.AddToScheme(types), apiextensionsv1.AddToScheme(types)); err != nil {
		return nil, err
	}
	c, err := client.New(config, client.Options{Scheme: types, Mapper: knownKinds()})
	if err != nil {
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	return &Cluster{Client: c, Namespace: namespace}, nil
}

// knownKinds saves the requests of discovery.
func knownKinds() meta.RESTMapper {
	mapper := meta.NewDefaultRESTMapper(nil)
	core := corev1.SchemeGroupVersion
	for _, kind := range []schema.GroupVersionKind{
		core.WithKind("Pod"), core.WithKind("Secret"), core.WithKind("ConfigMap"), core.WithKind("Event"),
		core.WithKind("PersistentVolumeClaim"),
		appsv1.SchemeGroupVersion.WithKind("Deployment"), coordinationv1.SchemeGroupVersion.WithKind("Lease"),
		v1alpha1.GroupVersion.WithKind(v1alpha1.Kind),
	} {
		mapper.Add(kind, meta.RESTScopeNamespace)
	}
	mapper.Add(core.WithKind("Namespace"), meta.RESTScopeRoot)
	mapper.Add(storagev1.SchemeGroupVersion.WithKind("StorageClass"), meta.RESTScopeRoot)
	mapper.Add(apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition"), meta.RESTScopeRoot)
	mapper.Add(authorizationv1.SchemeGroupVersion.WithKind("SubjectAccessReview"), meta.RESTScopeRoot)
	return mapper
}

// Pools returns the named pool, or with no name all those of a namespace. The namespace "" stands for all.
func (c *Cluster) Pools(ctx context.Context, namespace, name string) ([]v1alpha1.GithubActionRunner, error) {
	list := v1alpha1.GithubActionRunnerList{Items: make([]v1alpha1.GithubActionRunner, 1)}
	var err error
	if name == "" {
		err = c.List(ctx, &list, client.InNamespace(namespace))
	} else {
		err = c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &list.Items[0])
	}
	switch {
	case err == nil:
		return list.Items, nil
	case !apierrors.IsNotFound(err):
		return nil, fmt.Errorf("reading pools: %w", err)
	case name == "" || apierrors.IsUnexpectedServerError(err):
		return nil, ErrNoCRD
	default:
		return nil, fmt.Errorf("namespace %q has no pool %q: find it with kubectl get gar -A, and pass its namespace with -n", namespace, name)
	}
}

// Pods returns the pods that a pool owns.
func (c *Cluster) Pods(ctx context.Context, gar *v1alpha1.GithubActionRunner) ([]corev1.Pod, error) {
	var list corev1.PodList
	if err := c.List(ctx, &list, client.InNamespace(gar.Namespace), client.MatchingLabels{v1alpha1.LabelPool: gar.Name}); err != nil {
		return nil, err
	}
	var owned []corev1.Pod
	for _, pod := range list.Items {
		if metav1.IsControlledBy(&pod, gar) {
			owned = append(owned, pod)
		}
	}
	return owned, nil
}

// Events returns a pod's events, the latest first.
func (c *Cluster) Events(ctx context.Context, pod *corev1.Pod) ([]corev1.Event, error) {
	var list corev1.EventList
	err := c.List(ctx, &list, client.InNamespace(pod.Namespace), client.MatchingFields{"involvedObject.uid": string(pod.UID)})
	// The scheduler's events have no lastTimestamp.
	lastSeen := func(event corev1.Event) time.Time {
		return cmp.Or(event.LastTimestamp.Time, event.CreationTimestamp.Time)
	}
	slices.SortStableFunc(list.Items, func(a, b corev1.Event) int { return lastSeen(b).Compare(lastSeen(a)) })
	return list.Items, err
}

// PodNames returns the names of a namespace's pods, or of all pods for "". A name narrows the search to it.
func (c *Cluster) PodNames(ctx context.Context, namespace, name string) (sets.Set[string], error) {
	options := &client.ListOptions{Namespace: namespace}
	if name != "" {
		options.FieldSelector = fields.OneTermEqualSelector("metadata.name", name)
	}
	names := sets.New[string]()
	list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "PodList"}}
	return names, each(ctx, c, list, options, func(pod *metav1.PartialObjectMetadata) { names.Insert(pod.Name) })
}

// each visits the objects of a kind page by page. It takes the kind from an empty list.
func each[T runtime.Object](ctx context.Context, c *Cluster, empty client.ObjectList, filter client.ListOption, visit func(T)) error {
	return pager.New(func(ctx context.Context, page metav1.ListOptions) (runtime.Object, error) {
		list := empty.DeepCopyObject().(client.ObjectList)
		return list, c.List(ctx, list, filter, client.Limit(page.Limit), client.Continue(page.Continue))
	}).EachListItem(ctx, metav1.ListOptions{}, func(object runtime.Object) error {
		visit(object.(T))
		return nil
	})
}

// Secret reads a Secret, for credentials.Store.
func (c *Cluster) Secret(ctx context.Context, namespace, name string) (*corev1.Secret, error) {
	var secret corev1.Secret
	if err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &secret); err != nil {
		return nil, err
	}
	return &secret, nil
}

// ConfigMap reads a ConfigMap, for credentials.Store.
func (c *Cluster) ConfigMap(ctx context.Context, namespace, name string) (*corev1.ConfigMap, error) {
	var configMap corev1.ConfigMap
	if err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &configMap); err != nil {
		return nil, err
	}
	return &configMap, nil
}

// Data returns the keys and values of a Secret or ConfigMap.
func (c *Cluster) Data(ctx context.Context, kind kube.Kind, namespace, name string) (map[string]string, error) {
	data := map[string]string{}
	var binary map[string][]byte
	if kind == kube.Secret {
		secret, err := c.Secret(ctx, namespace, name)
		if err != nil {
			return nil, err
		}
		binary = secret.Data
	} else {
		configMap, err := c.ConfigMap(ctx, namespace, name)
		if err != nil {
			return nil, err
		}
		maps.Copy(data, configMap.Data)
		binary = configMap.BinaryData
	}
	for key, value := range binary {
		data[key] = string(value)
	}
	return data, nil
}
