# Jobs can reach DNS and the public web, and accept no connections. The policy selects a label of the template.
apiVersion: garo.tietoevry.com/v1alpha1
kind: GithubActionRunner
metadata:
  name: isolated
spec:
  organization: acme
  tokenRef: {name: github, key: token}
  minRunners: 0
  maxRunners: 20
  ephemeral: true
  scaling:
    scaleSet: {}
  podTemplateSpec:
    metadata:
      labels: {network: internet-only}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: internet-only
spec:
  podSelector:
    matchLabels: {network: internet-only}
  policyTypes: [Ingress, Egress]
  egress:
    - to:
        - namespaceSelector:
            matchLabels: {kubernetes.io/metadata.name: kube-system}
      ports:
        - {protocol: UDP, port: 53}
        - {protocol: TCP, port: 53}
    - to:
        - ipBlock:
            cidr: 0.0.0.0/0
            except: [10.0.0.0/8, 100.64.0.0/10, 169.254.0.0/16, 172.16.0.0/12, 192.168.0.0/16]
      ports:
        # The default apt mirrors of Ubuntu and Debian use plain HTTP.
        - {protocol: TCP, port: 80}
        - {protocol: TCP, port: 443}
