package web

import (
	"net/netip"
	"slices"
	"sync"
)

// Public reports whether an address belongs to the public internet, and so not to this machine,
// its networks or a cloud's metadata service.
func Public(address netip.Addr) bool {
	address = address.Unmap().WithZone("")
	if address.Is6() {
		raw := address.As16()
		if netip.MustParsePrefix("64:ff9b::/96").Contains(address) { // NAT64 carries an IPv4 address
			return Public(netip.AddrFrom4([4]byte(raw[12:])))
		} else if !netip.MustParsePrefix("2000::/3").Contains(address) {
			return false
		}
	}
	return address.IsValid() && !slices.ContainsFunc(special(), func(block netip.Prefix) bool { return block.Contains(address) })
}

var special = sync.OnceValue(func() (blocks []netip.Prefix) {
	for _, block := range []string{
		"0.0.0.0/8", "127.0.0.0/8", // this machine
		"10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16", "100.64.0.0/10", // private and carrier networks
		"169.254.0.0/16", "192.0.0.0/24", "168.63.129.16/32", // link-local, and metadata services
		"192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "198.18.0.0/15", "2001:db8::/32", "3fff::/20", // examples and tests
		"224.0.0.0/3",                              // multicast, reserved and broadcast
		"192.88.99.0/24", "2001::/23", "2002::/16", // tunnels, which may end anywhere
	} {
		blocks = append(blocks, netip.MustParsePrefix(block))
	}
	return blocks
})
