package v1alpha1

// Condition types.
const (
	// ConditionReady is true when the pool has reached minRunners, no fault keeps it from serving jobs, and no canary is due.
	ConditionReady = "Ready"
	// ConditionProgressing is true while runners are started, removed or replaced.
	ConditionProgressing = "Progressing"
	// ConditionScalingLimited is true when a job may wait. Its reason and message say why and what to do.
	ConditionScalingLimited = "ScalingLimited"
	// ConditionDegraded is present while the pool serves jobs without some safeguard or feature.
	ConditionDegraded = "Degraded"
	// ConditionStalled is present while a new spec's canary has failed. Flux and other users of kstatus then stop waiting.
	ConditionStalled = "Stalled"
)

// Reason is the reason of a condition or event.
type Reason string

// Reasons of ScalingLimited. Those of the second group also make Ready false, though Unschedulable and QuotaExceeded do
// so only once they have lasted.
const (
	ReasonNotLimited         Reason = "NotLimited"
	ReasonAtMaxRunners       Reason = "AtMaxRunners"
	ReasonLimitedBySchedule  Reason = "LimitedBySchedule"
	ReasonSuspended          Reason = "Suspended"
	ReasonStartDelayed       Reason = "StartDelayed"
	ReasonRunnersOffline     Reason = "RunnersOffline"
	ReasonJobsNotTaken       Reason = "JobsNotTaken"
	ReasonRateBudgetLow      Reason = "RateBudgetLow"
	ReasonRunnerVersionAging Reason = "RunnerVersionAging"

	ReasonDeleting             Reason = "Deleting"
	ReasonInvalidSpec          Reason = "InvalidSpec"
	ReasonHostNotAllowed       Reason = "HostNotAllowed"
	ReasonCredentialsMissing   Reason = "CredentialsMissing"
	ReasonCredentialsRejected  Reason = "CredentialsRejected"
	ReasonPermissionMissing    Reason = "PermissionMissing"
	ReasonScopeNotFound        Reason = "ScopeNotFound"
	ReasonRunnerGroupNotFound  Reason = "RunnerGroupNotFound"
	ReasonRateLimited          Reason = "RateLimited"
	ReasonGitHubUnreachable    Reason = "GitHubUnreachable"
	ReasonGitHubRefused        Reason = "GitHubRefused"
	ReasonSessionHeldElsewhere Reason = "SessionHeldElsewhere"
	ReasonQuotaExceeded        Reason = "QuotaExceeded"
	ReasonPodRefused           Reason = "PodRefused"
	ReasonWriteFailed          Reason = "WriteFailed"
	ReasonNameTaken            Reason = "NameTaken"
	ReasonUnschedulable        Reason = "Unschedulable"
	ReasonImagePullFailed      Reason = "ImagePullFailed"
	ReasonConfigMissing        Reason = "ConfigMissing"
	ReasonLibraryMissing       Reason = "LibraryMissing"
	ReasonFolderNotWritable    Reason = "FolderNotWritable"
	ReasonStartsFailing        Reason = "StartsFailing"
	ReasonRunnerNameMismatch   Reason = "RunnerNameMismatch"
	ReasonRunnerVersionRefused Reason = "RunnerVersionRefused"
	ReasonJobRoleMissing       Reason = "JobRoleMissing"
)

// Reasons of Ready and Progressing.
const (
	ReasonAvailable   Reason = "Available"
	ReasonStarting    Reason = "Starting"
	ReasonScalingDown Reason = "ScalingDown"
	ReasonRollingOut  Reason = "RollingOut"
	ReasonSettled     Reason = "Settled"
)

// Reasons of Stalled, which also make Ready false.
const (
	ReasonCanaryFailed Reason = "CanaryFailed"
)

// Reasons of Degraded.
const (
	ReasonCRDOutdated        Reason = "CRDOutdated"
	ReasonNoDisruptionBudget Reason = "NoDisruptionBudget"
	ReasonNoJobHistory       Reason = "NoJobHistory"
	ReasonInvalidSchedule    Reason = "InvalidSchedule"
	ReasonLabelsDropped      Reason = "LabelsDropped"
	ReasonRepositorySkipped  Reason = "RepositorySkipped"

	ReasonArchitectureMissing Reason = "ArchitectureMissing"
	ReasonCacheUnavailable    Reason = "CacheUnavailable"
	ReasonRerunNotPermitted   Reason = "RerunNotPermitted"
	ReasonProxyLoginInvalid   Reason = "ProxyLoginInvalid"
	ReasonSpecWarning         Reason = "SpecWarning"

	ReasonYielding            Reason = "Yielding"
	ReasonUsingFallback       Reason = "UsingFallback"
	ReasonProvenSpecNotStored Reason = "ProvenSpecNotStored"
)

// Reasons of events only.
const (
	ReasonJobLost           Reason = "JobLost"
	ReasonRerunPending      Reason = "RerunPending"
	ReasonJobRerun          Reason = "JobRerun"
	ReasonRerunSkipped      Reason = "RerunSkipped"
	ReasonDrainTimedOut     Reason = "DrainTimedOut"
	ReasonRegistrationsLeft Reason = "RegistrationsLeft"
	ReasonStatusNotWritten  Reason = "StatusNotWritten"
)
