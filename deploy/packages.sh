# shellcheck shell=bash
# Installs packages for the scripts that source this file, and only those that are missing.

BUILD_PACKAGES=(gcc libc6-dev cmake ninja-build pkgconf libcjson-dev libinih-dev libmicrohttpd-dev
    libcsv-dev libcurl4-openssl-dev libgnutls28-dev libuv1-dev libxxhash-dev curl)
# The same for dnf. Distributions name packages differently, but each says which modules it provides.
RPM_BUILD_PACKAGES=(gcc glibc-devel cmake ninja-build pkgconfig libcsv-devel curl
    'pkgconfig('{gnutls,inih,libcjson,libcurl,libmicrohttpd,libuv,libxxhash}')')

as_root() {
    if [[ $EUID -eq 0 ]]; then
        "$@"
    elif command -v sudo >/dev/null; then
        sudo "$@"
    else
        echo "This needs root, and there is no sudo: $*" >&2
        return 1
    fi
}

refresh_package_lists() {
    [[ -n ${package_lists_are_fresh:-} ]] || as_root apt-get update -qq >&2
    package_lists_are_fresh=yes
}

# Debian starts a package's services as it installs them, unless policy-rc.d says no.
install_without_services() {
    # shellcheck disable=SC2016 # the inner shell expands these
    as_root sh -ec '
        policy=/usr/sbin/policy-rc.d
        if [ ! -e $policy ]; then
            trap "rm -f $policy" EXIT
            trap "exit 1" HUP INT TERM
            printf "#!/bin/sh\nexit 101\n" >$policy
            chmod +x $policy
        fi
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"' sh "$@"
}

install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian; make sure that you have: $*" >&2
        return
    fi
    local package missing=()
    for package; do
        dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed ||
            missing+=("$package")
    done
    if ((${#missing[@]} > 0)); then
        echo "Installing ${missing[*]}" >&2
        refresh_package_lists
        install_without_services "${missing[@]}" >&2
    fi
}

install_rpm_packages() {
    local package missing=()
    for package; do
        rpm --query --quiet --whatprovides "$package" || missing+=("$package")
    done
    if ((${#missing[@]} > 0)); then
        echo "Installing ${missing[*]}" >&2
        as_root dnf install -y -q --setopt=install_weak_deps=False "${missing[@]}" >&2
    fi
}

install_build_packages() {
    if command -v dnf >/dev/null && ! command -v apt-get >/dev/null; then
        install_rpm_packages "${RPM_BUILD_PACKAGES[@]}"
    else
        install_packages "${BUILD_PACKAGES[@]}"
    fi
}

# unpack_packages DIR PACKAGE...: for servers that tests start themselves. Installed, they would
# listen on every interface from the next boot on, so only their libraries are installed.
unpack_packages() {
    local directory=$1 package libraries
    shift
    mkdir -p "$directory"
    for package; do
        [[ ! -e $directory/$package.unpacked ]] || continue
        refresh_package_lists
        mapfile -t libraries < <(apt-cache depends "$package" |
            awk '$1 == "Depends:" && $2 ~ /^(z?lib)/ && $2 !~ /^libjs-/ { print $2 }')
        install_packages "${libraries[@]}"
        (
            cd "$directory" || exit
            apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$package"
            dpkg-deb --extract "$package"_*.deb .
            rm "$package"_*.deb
            touch "$package.unpacked"
        )
    done
}
