package system

import (
	"os"
	"path/filepath"

	"github.com/tandem-platform/tandem/transport/secure"
	"github.com/tandem-platform/tandem/transport/secure/devca"
)

// security is what a system with TLS adds to its commands and its clients. Its zero value adds nothing.
type security struct {
	nodeFlags   map[string][]string // by role
	clientFlags []string
	credentials secure.Credentials
}

// newSecurity makes a certificate for each pair, and one token for every client.
func newSecurity(dir string) (s security, err error) {
	authority, err := devca.Create(dir)
	if err != nil {
		return s, err
	}
	hashes, client := filepath.Join(dir, "tokens.yaml"), secure.Flags{TokenFile: filepath.Join(dir, "client.token")}
	token, err := secure.TokenFile(hashes).New("client", secure.All)
	if err != nil {
		return s, err
	} else if err := os.WriteFile(client.TokenFile, []byte(token), 0o600); err != nil {
		return s, err
	}
	s.nodeFlags = map[string][]string{}
	for _, role := range []string{"master", "processor"} {
		node, err := authority.Issue(role, secure.Identity{Kind: secure.KindNode, Pair: role})
		if err != nil {
			return s, err
		}
		client.CA = node.CA
		s.nodeFlags[role] = []string{"--tls-ca", node.CA, "--tls-cert", node.Cert, "--tls-key", node.Key, "--token-hashes", hashes, "--downstream=processor"}
	}
	s.clientFlags = []string{"--tls-ca", client.CA, "--token-file", client.TokenFile}
	s.credentials, err = client.Client()
	return s, err
}
