// Package loopback says which hosts are this machine.
package loopback

import (
	"net/netip"
	"net/url"
	"strings"
)

// IsHost reports whether a URL's host, which may have a port, is on this machine. It
// goes by the name alone, since whoever answers for DNS could make any name seem so.
func IsHost(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	address, _ := netip.ParseAddr(name)
	return address.IsLoopback() || strings.EqualFold(name, "localhost")
}
