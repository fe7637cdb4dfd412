# Before version 3, apt ignores SSL_CERT_FILE.
echo 'Acquire::https::CAInfo "/etc/runner-ca/ca-certificates.crt";' >/setup/ca/apt.conf
