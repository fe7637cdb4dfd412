# This volume becomes the runner's /run, and /var/lock links to this folder.
mkdir -p -m 1777 /setup/run/lock
# Keeps the folders that the image has made for this user, such as /run/user/1001. Those of other users would get the
# wrong owner, and their services make them when they are missing.
(
  cd /run || exit
  for dir in * */*; do
    case $dir in secrets | secrets/*) continue ;; esac
    if [ -d "$dir" ] && [ -O "$dir" ] && [ ! -L "$dir" ]; then mkdir -p -m "$(stat -c %a "$dir")" "/setup/run/$dir"; fi
  done
) 2>/dev/null || true
