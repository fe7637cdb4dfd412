# Copies the joined bundle into the work folder, where job pods find it.
mkdir -p /setup/work/_runner_ca
cp /setup/ca/ca-certificates.crt /setup/work/_runner_ca/
