# Without this file the kubelet mounts an empty folder, which no search of PATH takes for a program.
if command -v sudo >/dev/null; then
  printf %s "$SUDO_WRAPPER" >/setup/sudo/sudo
  chmod 755 /setup/sudo/sudo
fi
