# docs/deploying.md says which secrets to make, and how to apply this.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tickwell
resources:
  - nodes.yaml
  - etcd.yaml
  - executors.yaml
  # - xxl-bridge # For XXL-JOB's executors.
images:
  - name: tickwell
    newName: tickwell # Where you pushed the image that deploy/Dockerfile builds.
    newTag: 0.1.0
