# Registers the official image's runner, before run.sh. config.sh reads ACTIONS_RUNNER_INPUT_*.
set -e
# As process 1, the shell would ignore a deletion that came during config.sh, and go on to take jobs.
trap 'exit 143' TERM INT
cd "${0%/*}"
# Where this directory is a volume, a restarted container finds the last registration, and config.sh would refuse.
rm -f .runner .runner_migrated .credentials .credentials_migrated .credentials_rsaparams
./config.sh --unattended
unset RUNNER_TOKEN ACTIONS_RUNNER_INPUT_TOKEN
set +e
