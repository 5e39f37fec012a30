package confine

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// seatbeltBase lets programs start, and look up users, the time zone and the like. The keychain is not among the services.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork sysctl-read pseudo-tty ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.bsd.dirhelper") (global-name "com.apple.system.notification_center")
  (global-name "com.apple.system.logger") (global-name "com.apple.logd"))
(allow file-read* (literal "/") (literal "/dev") (literal "/dev/random") (literal "/dev/urandom") (literal "/dev/autofs_nowait"))
(allow file-read* file-write-data file-ioctl
  (literal "/dev/null") (literal "/dev/zero") (literal "/dev/tty") (literal "/dev/ptmx") (literal "/dev/dtracehelper") (subpath "/dev/fd"))
(allow file-read* file-write* file-ioctl (require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
`

const seatbeltLoopback = `(allow network-bind network-inbound (local ip "localhost:*"))
(allow network-outbound (remote ip "localhost:*"))
`

const seatbeltNetwork = `(allow network-bind network-inbound (local ip "*:*"))
(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))
(allow system-socket)
(allow mach-lookup
  (global-name "com.apple.trustd") (global-name "com.apple.trustd.agent") (global-name "com.apple.networkd")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration") (global-name "com.apple.SystemConfiguration.configd"))
`

// Seatbelt returns the spec as a profile for macOS, in which the last rule that matches decides.
func (s Spec) Seatbelt() string {
	var profile strings.Builder
	if profile.WriteString(seatbeltBase); s.Network {
		profile.WriteString(seatbeltNetwork)
	} else if !s.NoLoopback {
		profile.WriteString(seatbeltLoopback)
	}
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	add := func(form, path string) { fmt.Fprintf(&profile, form+"\n", `"`+quote.Replace(path)+`"`) }
	fixed, above := s.pinned(), []string{}
	for _, rule := range s.ordered() {
		switch rule.Access {
		case Hidden:
			add(`(deny file-read* file-write* network-bind network-outbound (subpath %s))`, rule.Path)
		case Read:
			add(`(allow file-read* (subpath %[1]s)) (deny file-write* (subpath %[1]s))`, rule.Path)
		case Write:
			if add(`(allow file-read* file-write* (subpath %s))`, rule.Path); !rule.Shared {
				add(`(allow network-bind network-inbound network-outbound (subpath %s))`, rule.Path)
			}
			fixed = append(fixed, rule.Path)
			for dir := filepath.Dir(rule.Path); dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
				above = append(above, dir)
			}
		}
	}
	for _, path := range fixed {
		add(`(deny file-write-unlink (literal %s))`, path)
	}
	// To learn its own folder's path, a program lists those above it.
	slices.Sort(above)
	for _, path := range slices.Compact(above) {
		add(`(allow file-read* (literal %s))`, path)
	}
	return profile.String() + "(allow file-read-metadata)\n"
}
