# deploy/dist lays the files out in the source directory, and this only packs them. The program is
# already stripped, and may be for another architecture than the tools that would process it.
%global __os_install_post %{nil}
%global debug_package %{nil}
%global _build_id_links none
%global _buildhost picocl

Name: picocl-diag
Version: @VERSION@
Release: 1
Summary: Checks an OpenCL install and names each fault's cause and fix
License: MIT OR Apache-2.0

%description
diag loads each driver in a child process and runs a kernel on every device.

%install
mkdir -p "%{buildroot}"
cp -a "%{_sourcedir}/usr" "%{buildroot}"

%files
%defattr(-,root,root)
/usr/bin/diag
/usr/lib/systemd/system/*
/usr/share/bash-completion/completions/diag
/usr/share/fish/vendor_completions.d/diag.fish
/usr/share/zsh/site-functions/_diag
%doc /usr/share/man/man1/*
%doc /usr/share/doc/picocl-diag
%license /usr/share/licenses/picocl-diag
