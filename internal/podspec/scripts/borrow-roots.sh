# An image with no root certificates gets those that came with the runner.
borrowed=/opt/actions-runner/.tools/ca-certificates.crt
for roots in "$SSL_CERT_FILE" /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt /etc/ssl/ca-bundle.pem /etc/ssl/cert.pem; do
  if [ -s "$roots" ]; then borrowed=; fi
done
if [ -f "$borrowed" ]; then export SSL_CERT_FILE="$borrowed"; fi
