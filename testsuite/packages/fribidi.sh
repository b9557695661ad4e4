# Meson, with generators that run during the build.
# source: fribidi
# needs: meson ninja-build
meson setup build -Ddocs=false
meson test -C build --timeout-multiplier 5 --print-errorlogs
