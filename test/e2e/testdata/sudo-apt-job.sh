sudo tee /etc/apt/sources.list <<'END'
deb [trusted=yes] http://{{.Host}}:8080 http/
deb [trusted=yes] https://{{.Host}}:8443 https/
END
/usr/bin/sudo apt-get update --error-on=any -o Acquire::Retries=0 || echo 'the real sudo drops the proxy'
sudo env -u APT_CONFIG apt-get update --error-on=any -o Acquire::Retries=0 || echo 'apt ignores SSL_CERT_FILE'
sudo apt-get update --error-on=any
sudo apt-get install --yes over-http over-https
cat /opt/http /opt/https
sudo curl --fail --silent --show-error --output /dev/null https://{{.Host}}:8443/https/Release
echo 'curl got through'

echo "a login shell: $(sudo -i printenv SSL_CERT_FILE)"
echo "another user: $(sudo -u nobody printenv SSL_CERT_FILE)"
echo "the caller's value: $(sudo https_proxy=own printenv https_proxy)"
echo "other variables: $(OTHER=kept sudo printenv OTHER || echo dropped)"
sudo -v
sudo -l
sudo -k
