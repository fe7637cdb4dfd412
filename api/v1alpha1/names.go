package v1alpha1

// Labels and annotations on runner pods.
const (
	// LabelPool holds the name of the pod's pool.
	LabelPool = "garo.tietoevry.com/pool"
	// LabelBusy is "true" while the runner has a job. The pool's PodDisruptionBudget selects it.
	LabelBusy = "garo.tietoevry.com/busy"
	// LabelRepository holds the job's repository as owner.name, made fit for a label.
	LabelRepository = "garo.tietoevry.com/repository"
	// LabelNoBackup is "true" on what a pool creates, so that Velero leaves it out of backups.
	LabelNoBackup = "velero.io/exclude-from-backup"

	// AnnotationTemplateHash holds the versioned hash of the input that the pod was made from.
	AnnotationTemplateHash = "garo.tietoevry.com/template-hash"
	// AnnotationRegistration holds JIT or Token.
	AnnotationRegistration = "garo.tietoevry.com/registration"
	// AnnotationRunnerID holds GitHub's id of a JIT runner.
	AnnotationRunnerID = "garo.tietoevry.com/runner-id"
	// AnnotationRunnerContainer names the runner's container, which admission may move by injecting others.
	AnnotationRunnerContainer = "garo.tietoevry.com/runner-container"
	// AnnotationGateLost holds GateLostVersion on a JIT pod that had no scheduling gate while it waited for its config.
	AnnotationGateLost = "garo.tietoevry.com/gate-lost"
	// GateLostVersion is the version of that annotation.
	GateLostVersion = "v1"
	// AnnotationCordoned holds CordonVersion while the operator has removed the runner's custom labels at GitHub.
	AnnotationCordoned = "garo.tietoevry.com/cordoned"
	// CordonVersion is the version of that annotation.
	CordonVersion = "v1"
	// AnnotationRepository holds the job's repository as owner/name.
	AnnotationRepository = "garo.tietoevry.com/repository"
	// AnnotationWorkflow holds the job's workflow.
	AnnotationWorkflow = "garo.tietoevry.com/workflow"
	// AnnotationJob holds the job's name.
	AnnotationJob = "garo.tietoevry.com/job"
	// AnnotationRunID holds the id of the job's workflow run.
	AnnotationRunID = "garo.tietoevry.com/run-id"
	// AnnotationJobURL holds the job's web address.
	AnnotationJobURL = "garo.tietoevry.com/job-url"
	// AnnotationJobStarted holds when the job started, in RFC 3339.
	AnnotationJobStarted = "garo.tietoevry.com/job-started"

	// SchedulingGate holds a JIT pod back until its config is in place.
	SchedulingGate = "garo.tietoevry.com/registration"
)

// Keys and annotations of Secrets.
const (
	// KeyRunnerToken is the key of the Secret <pool>-regtoken.
	KeyRunnerToken = "RUNNER_TOKEN"
	// AnnotationExpiry holds the registration token's expiry, in Unix seconds.
	AnnotationExpiry = "garo.tietoevry.com/expiryTimestamp"
	// KeyJITConfig is the key of the Secret that bears a JIT pod's name.
	KeyJITConfig = "jitconfig"

	// KeyToken is the key of a token in the Secret of credentialsRef.
	KeyToken = "github_token"
	// KeyAppID is the key of an App's id in the Secret of credentialsRef.
	KeyAppID = "github_app_id"
	// KeyAppInstallationID is the key of an App's installation in the Secret of credentialsRef.
	KeyAppInstallationID = "github_app_installation_id"
	// KeyAppPrivateKey is the key of an App's private key in the Secret of credentialsRef.
	KeyAppPrivateKey = "github_app_private_key"
)

const (
	// PoolFinalizer holds a deleted pool until its runners are gone from GitHub.
	PoolFinalizer = "garo.tietoevry.com/pool-cleanup"
	// LegacyPodFinalizer is what GARO put on pods. It is removed where found.
	LegacyPodFinalizer = "garo.tietoevry.com/runner-registration"

	// AnnotationCRDRevision is the CRD's annotation that holds its revision.
	AnnotationCRDRevision = "garo.tietoevry.com/crd-revision"
	// CRDRevision is the revision of the CRD that these types describe.
	CRDRevision = 2
)
