# The resources of gpugate's built-in workload kinds, by API group: see `gpugate policy --workloads`.
"": [podtemplates, replicationcontrollers]
apps: [daemonsets, deployments, replicasets, statefulsets]
apps.openshift.io: [deploymentconfigs]
argoproj.io: [clusterworkflowtemplates, cronworkflows, rollouts, workflows, workflowtemplates]
batch: [cronjobs, jobs]
batch.volcano.sh: [cronjobs, jobs]
grove.io: [podcliquesets]
jobset.x-k8s.io: [jobsets]
kubeflow.org: [mpijobs, notebooks, pytorchjobs, tfjobs]
leaderworkerset.x-k8s.io: [leaderworkersets]
ray.io: [rayclusters, raycronjobs, rayjobs, rayservices]
serving.knative.dev: [services]
serving.kserve.io:
  - clusterservingruntimes
  - inferenceservices
  - llminferenceserviceconfigs
  - llminferenceservices
  - servingruntimes
sparkoperator.k8s.io: [scheduledsparkapplications, sparkapplications]
trainer.kubeflow.org: [clustertrainingruntimes, trainingruntimes, trainjobs]
workload.codeflare.dev: [appwrappers]
