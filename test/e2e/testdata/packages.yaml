# An apt repository, over HTTP and HTTPS. It listens on the pod's loopback, so the proxy beside it is the only way in.
apiVersion: v1
kind: Pod
metadata:
  name: packages
  labels: {app: proxy}
spec:
  terminationGracePeriodSeconds: 1
  hostAliases: [{ip: 127.0.0.1, hostnames: [{{.Host}}]}]
  initContainers:
    - name: publish
      image: localhost/e2e/sudo-runner:test
      command: [bash, -e, /config/publish.sh]
      workingDir: /www
      volumeMounts: [{name: config, mountPath: /config}, {name: www, mountPath: /www}]
  containers:
    - name: servers
      image: localhost/e2e/dind:test
      command:
        - sh
        - -ec
        - |
          httpd -p 127.0.0.1:8080 -h /www
          openssl s_server -quiet -HTTP -accept 127.0.0.1:8443 -cert /tls/tls.crt -key /tls/tls.key &
          exec tinyproxy -d -c /config/tinyproxy.conf
      workingDir: /www
      readinessProbe: {exec: {command: [sh, -c, "netstat -ltn | grep -c -e :3128 -e :8080 -e :8443 | grep -q 3"]}, periodSeconds: 1, timeoutSeconds: 30}
      volumeMounts: [{name: tls, mountPath: /tls}, {name: config, mountPath: /config}, {name: www, mountPath: /www}]
  volumes:
    - {name: tls, secret: {secretName: tls}}
    - {name: config, configMap: {name: config}}
    - {name: www, emptyDir: {}}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: config
data:
  tinyproxy.conf: |
    Port 3128
    Listen 0.0.0.0
    Timeout 600
    BasicAuth {{.User}} {{.Password}}
    ConnectPort 8443
  publish.sh: |
    sums() { echo "$(sha256sum <$1 | cut -c-64) $(stat -c %s $1)"; }
    for scheme in http https; do
      mkdir -p $scheme /tmp/$scheme/{DEBIAN,opt}
      echo "installed over $scheme" >/tmp/$scheme/opt/$scheme
      printf 'Package: over-%s\nVersion: 1\nArchitecture: all\nMaintainer: e2e\nDescription: a note\n' $scheme >/tmp/$scheme/DEBIAN/control
      dpkg-deb --root-owner-group --build /tmp/$scheme $scheme/note.deb
      read -r sum size < <(sums $scheme/note.deb)
      printf 'Filename: %s/note.deb\nSize: %s\nSHA256: %s\n' $scheme $size $sum | cat /tmp/$scheme/DEBIAN/control - >$scheme/Packages
      printf 'Date: %s\nSHA256:\n %s Packages\n' "$(date -Ru)" "$(sums $scheme/Packages)" >$scheme/Release
    done
    # openssl serves each file as a whole response.
    for file in https/*; do
      { printf 'HTTP/1.0 200 OK\r\nContent-Length: %s\r\n\r\n' $(stat -c %s $file); cat $file; } >response
      mv response $file
    done
    printf 'HTTP/1.0 404 Not Found\r\nContent-Length: 0\r\n\r\n' | tee https/InRelease >https/Release.gpg
---
apiVersion: v1
kind: Service
metadata:
  name: proxy
spec:
  selector: {app: proxy}
  ports: [{port: 3128}]
