#include "k8s/kind.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "codec/json.h"

#define PATHS(...) ((const char *const[]){__VA_ARGS__, NULL})
#define TEMPLATES(...) (&(const struct layout){.templates = PATHS(__VA_ARGS__)})
#define AT(layout, ...)            \
    {                              \
        PATHS(__VA_ARGS__), layout \
    }
#define ONLY_AT(inner, ...) (&(const struct layout){.below = {AT(inner, __VA_ARGS__)}})
#define CONTROLLER(name) "system:serviceaccount:kube-system:" name "-controller"
#define JOB_SET "spec.replicatedJobs.*.template.spec.template"

/* clang-format off */
static const struct layout usual = {.templates = PATHS("spec.template")};
const struct layout layout_spec = {.is_spec = true};
const struct layout layout_container = {.containers = PATHS("")};

static const struct layout ray = {
    .templates = PATHS("headGroupSpec.template", "workerGroupSpecs.*.template"),
    .own_account = {"headGroupSpec.template", "", .if_true = "enableInTreeAutoscaling"},
    .below = {AT(&layout_container, "autoscalerOptions", "historyServerOptions.collectorOptions")}};

static const struct layout ray_job = {
    .templates = PATHS("submitterPodTemplate"), .below = {AT(&ray, "rayClusterSpec")}};

static const struct layout mpi_job = {
    .templates = PATHS("spec.mpiReplicaSpecs.*.template"),
    .own_account = {"spec.mpiReplicaSpecs.Launcher.template", "-launcher", .if_api = "kubeflow.org/v1"}};

static const struct layout train_job = {.below = {
    AT(&layout_container, "spec.trainer", "spec.initializer.dataset|model"),
    AT(&layout_spec, "spec.podSpecOverrides.*", "spec.podTemplateOverrides.*.spec",
       "spec.runtimePatches.*.trainingRuntimeSpec.template." JOB_SET ".spec")}};

static const struct layout kserve_component = {
    .is_spec = true,
    .containers = PATHS("model|huggingface|lightgbm|onnx|paddle|pmml|pytorch|sklearn|tensorflow|"
                        "triton|xgboost|art"),
    .below = {AT(&layout_spec, "workerSpec")}};

static const struct layout argo_template = {
    .is_spec = true,
    .not_spec = PATHS("activeDeadlineSeconds", "steps", "dag"),
    .containers = PATHS("container|script", "sidecars.*", "containerSet.containers.*"),
    .spec_texts = PATHS("podSpecPatch"),
    .object_texts = PATHS("resource.manifest"),
    .below = {AT(&argo_template, "steps.*.*.inline", "dag.tasks.*.inline")}};

static const struct layout argo_workflow = {
    .is_spec = true,
    .not_spec = PATHS("activeDeadlineSeconds", "templates"),
    .spec_texts = PATHS("podSpecPatch"),
    .below = {AT(&argo_template, "templateDefaults", "templates.*"),
              AT(&layout_container, "executorPlugins.*.spec.sidecar.container")}};

static const struct layout spark_role = {
    .templates = PATHS("template"),
    .may_be_empty = true,
    .is_spec = true,
    .not_spec = PATHS("securityContext"),
    .containers = PATHS("", "sidecars.*")};

static const struct layout spark = {
    .is_spec = true,
    .not_spec = PATHS("restartPolicy", "imagePullSecrets", "driver", "executor"),
    .below = {AT(&spark_role, "driver|executor")}};

static const struct layout llm_service = {.below = {
    AT(&layout_spec, "spec.template|worker", "spec.prefill.template|worker",
       "spec.router.scheduler.template", "spec.router.scheduler.tokenizer.template")}};

static const struct layout serving_runtime = {.below = {
    AT(&layout_spec, "spec", "spec.workerSpec"), AT(&layout_container, "spec.builtInAdapter")}};

const struct kind kinds[] = {
    {"", "Pod", "pods", TEMPLATES("")},
    {"", "PodTemplate", "podtemplates", TEMPLATES("template"), KIND_ROLLS},
    {"", "ReplicationController", "replicationcontrollers", &usual, KIND_ROLLS, CONTROLLER("replication")},
    {"apps", "Deployment", "deployments", &usual, KIND_ROLLS, CONTROLLER("replicaset")},
    {"apps", "ReplicaSet", "replicasets", &usual, KIND_ROLLS, CONTROLLER("replicaset")},
    {"apps", "StatefulSet", "statefulsets", &usual, KIND_ROLLS, CONTROLLER("statefulset")},
    {"apps", "DaemonSet", "daemonsets", &usual, KIND_ROLLS | KIND_LOSES_AFFINITY, CONTROLLER("daemon-set")},
    {"batch", "Job", "jobs", &usual, 0, CONTROLLER("job")},
    {"batch", "CronJob", "cronjobs", TEMPLATES("spec.jobTemplate.spec.template"), KIND_ROLLS, CONTROLLER("job")},

    {"resource.k8s.io", "ResourceClaim", "resourceclaims"},
    {"resource.k8s.io", "ResourceClaimTemplate", "resourceclaimtemplates"},

    {"apps.openshift.io", "DeploymentConfig", "deploymentconfigs", &usual, KIND_ROLLS, CONTROLLER("replication")},
    {"argoproj.io", "Workflow", "workflows", ONLY_AT(&argo_workflow, "spec")},
    {"argoproj.io", "WorkflowTemplate", "workflowtemplates", ONLY_AT(&argo_workflow, "spec")},
    {"argoproj.io", "ClusterWorkflowTemplate", "clusterworkflowtemplates", ONLY_AT(&argo_workflow, "spec"), KIND_CLUSTER_WIDE},
    {"argoproj.io", "CronWorkflow", "cronworkflows", ONLY_AT(&argo_workflow, "spec.workflowSpec")},
    {"argoproj.io", "Rollout", "rollouts", &usual, KIND_ROLLS, CONTROLLER("replicaset"), "spec.workloadRef"},
    {"batch.volcano.sh", "Job", "jobs", TEMPLATES("spec.tasks.*.template")},
    {"batch.volcano.sh", "CronJob", "cronjobs", TEMPLATES("spec.jobTemplate.spec.tasks.*.template"), KIND_ROLLS},
    {"grove.io", "PodCliqueSet", "podcliquesets", ONLY_AT(&layout_spec, "spec.template.cliques.*.spec.podSpec")},
    {"jobset.x-k8s.io", "JobSet", "jobsets", TEMPLATES(JOB_SET), 0, CONTROLLER("job")},
    {"kubeflow.org", "PyTorchJob", "pytorchjobs", TEMPLATES("spec.pytorchReplicaSpecs.*.template")},
    {"kubeflow.org", "TFJob", "tfjobs", TEMPLATES("spec.tfReplicaSpecs.*.template")},
    {"kubeflow.org", "MPIJob", "mpijobs", &mpi_job},
    {"kubeflow.org", "Notebook", "notebooks", &usual, KIND_ROLLS | KIND_NO_METADATA, CONTROLLER("statefulset")},
    {"leaderworkerset.x-k8s.io", "LeaderWorkerSet", "leaderworkersets",
     TEMPLATES("spec.leaderWorkerTemplate.leaderTemplate|workerTemplate"), KIND_ROLLS, CONTROLLER("statefulset")},
    {"ray.io", "RayCluster", "rayclusters", ONLY_AT(&ray, "spec"), KIND_ROLLS},
    {"ray.io", "RayJob", "rayjobs", ONLY_AT(&ray_job, "spec"), 0, NULL, "spec.clusterSelector"},
    {"ray.io", "RayCronJob", "raycronjobs", ONLY_AT(&ray_job, "spec.jobTemplate"), KIND_ROLLS, NULL,
     "spec.jobTemplate.clusterSelector"},
    {"ray.io", "RayService", "rayservices", ONLY_AT(&ray, "spec.rayClusterConfig"), KIND_ROLLS},
    {"serving.knative.dev", "Service", "services", &usual, KIND_STRICT, CONTROLLER("replicaset")},
    {"serving.kserve.io", "InferenceService", "inferenceservices",
     ONLY_AT(&kserve_component, "spec.predictor|transformer|explainer", "spec.canary.*.predictor")},
    {"serving.kserve.io", "LLMInferenceService", "llminferenceservices", &llm_service},
    {"serving.kserve.io", "LLMInferenceServiceConfig", "llminferenceserviceconfigs", &llm_service},
    {"serving.kserve.io", "ServingRuntime", "servingruntimes", &serving_runtime},
    {"serving.kserve.io", "ClusterServingRuntime", "clusterservingruntimes", &serving_runtime, KIND_CLUSTER_WIDE},
    {"sparkoperator.k8s.io", "SparkApplication", "sparkapplications", ONLY_AT(&spark, "spec"), KIND_COMPLETED},
    {"sparkoperator.k8s.io", "ScheduledSparkApplication", "scheduledsparkapplications",
     ONLY_AT(&spark, "spec.template"), KIND_COMPLETED | KIND_ROLLS},
    {"trainer.kubeflow.org", "TrainJob", "trainjobs", &train_job},
    {"trainer.kubeflow.org", "TrainingRuntime", "trainingruntimes", TEMPLATES("spec.template." JOB_SET), KIND_COMPLETED},
    {"trainer.kubeflow.org", "ClusterTrainingRuntime", "clustertrainingruntimes",
     TEMPLATES("spec.template." JOB_SET), KIND_COMPLETED | KIND_CLUSTER_WIDE},
    {"workload.codeflare.dev", "AppWrapper", "appwrappers",
     &(const struct layout){.objects = PATHS("spec.components.*.template")}},
    {0},
};
/* clang-format on */

const struct kind *const kind_pod = &kinds[0];

const struct kind *kind_find(const struct list *added, const char *group, const char *name)
{
    for (size_t i = added ? added->count : 0; i-- > 0;) {
        const struct kind *kind = list_at(added, i);
        if (text_is(kind->name, name) && text_is(kind->group, group))
            return kind;
    }
    for (const struct kind *kind = kinds; kind->name; kind++)
        if (text_is(kind->name, name) && text_is(kind->group, group))
            return kind;
    return NULL;
}

/* No other kind of Kubernetes' own is this near to one that is judged. */
static bool is_misspelt(const char *name, const char *meant)
{
    size_t length = strlen(meant);
    return strnlen(name, length + 3) < length + 3 &&
           text_distance(name, meant) <= (length > strlen("Pod") ? 2U : 1U);
}

const struct kind *kind_find_near_miss(const char *group, const char *name)
{
    struct list words = text_split(name, ' ');
    const char *word = words.count == 1 ? list_at(&words, 0) : name;
    for (const struct kind *kind = kinds; kind->name; kind++)
        if (!strchr(group, '.') && !strchr(kind->group, '.')
                ? is_misspelt(word, kind->name)
                : strcasecmp(kind->name, word) == 0 && strcasecmp(kind->group, group) == 0)
            return kind;
    return NULL;
}

bool kind_is_workload(const struct kind *kind)
{
    return kind != kind_pod && kind->layout;
}

const char *kind_describe_near_miss(const json_t *object, const struct kind *meant)
{
    const char *version = strchr(meant->group, '.') ? "" : *meant->group ? "/v1" : "v1";
    return text_format("there is no kind %s in apiVersion %s; did you mean \"%s\" in %s%s?",
                       text_quote(member_text(object, "kind")),
                       text_quote(member_text(object, "apiVersion")), meant->name, meant->group,
                       version);
}
