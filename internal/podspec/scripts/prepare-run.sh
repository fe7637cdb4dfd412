# This volume becomes the runner's /run, and /var/lock links to this folder.
mkdir -p -m 1777 /setup/run/lock
