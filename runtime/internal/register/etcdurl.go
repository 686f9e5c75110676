package register

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"
)

// EtcdScheme begins an EtcdURL.
const EtcdScheme = "etcd://"

const (
	etcdPort       = "2379"
	maxEtcdMembers = 9
	maxPrefixBytes = 256
)

var (
	validHost   = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]{0,252}$`)
	validPrefix = regexp.MustCompile(`^(/[A-Za-z0-9_.-]+)+$`)
)

// EtcdURL says where in an etcd cluster registers are kept.
type EtcdURL struct {
	Members []string // each HOST:PORT
	Prefix  string   // it starts with a slash, and does not end with one
}

// ParseEtcdURL parses etcd://HOST[:PORT],HOST[:PORT]/PREFIX.
func ParseEtcdURL(text string) (u EtcdURL, err error) {
	// Nothing is quoted until it is known to hold no password.
	rest, ok := strings.CutPrefix(text, EtcdScheme)
	if !ok || strings.ContainsAny(rest, "@?#") {
		return u, errors.New("give etcd://HOST,HOST,HOST/PREFIX and no more; a user and a password go in --etcd-user and --etcd-password-file")
	}
	members, prefix, _ := strings.Cut(rest, "/")
	u.Prefix = "/" + strings.TrimSuffix(prefix, "/")
	if len(u.Prefix) > maxPrefixBytes || !validPrefix.MatchString(u.Prefix) {
		return EtcdURL{}, fmt.Errorf("etcd's members must be followed by a prefix for the keys, such as /tandem: up to %d letters, digits and . _ - /", maxPrefixBytes)
	}
	if strings.Count(members, ",") >= maxEtcdMembers {
		return EtcdURL{}, fmt.Errorf("name at most %d of etcd's members", maxEtcdMembers)
	}
	for member := range strings.SplitSeq(members, ",") {
		address, ok := parseMember(member)
		if !ok {
			return EtcdURL{}, fmt.Errorf("%.80q is not HOST or HOST:PORT", member)
		}
		u.Members = append(u.Members, address)
	}
	return u, nil
}

func parseMember(text string) (address string, ok bool) {
	host, port, err := net.SplitHostPort(text)
	if err != nil {
		host, port, _ = net.SplitHostPort(text + ":" + etcdPort)
	} else if host == "" {
		host = "127.0.0.1"
	}
	ip, _ := netip.ParseAddr(host)
	number, err := strconv.ParseUint(port, 10, 16)
	return net.JoinHostPort(host, port), err == nil && number > 0 && (validHost.MatchString(host) || ip.Is6() && ip.Zone() == "")
}
