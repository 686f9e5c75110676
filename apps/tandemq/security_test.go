package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/tandem-platform/tandem/transport/secure"
	"github.com/tandem-platform/tandem/transport/secure/devca"
)

func TestEveryPortNeedsACredential(t *testing.T) {
	t.Parallel()
	need(t, "curl")
	s, dir := newRig(t), t.TempDir()
	authority, err := devca.Create(dir)
	s.must(err)
	own, err := authority.Issue("q", secure.Identity{Kind: secure.KindNode, Pair: "q"}, "127.0.0.1")
	s.must(err)
	writer, err := authority.Issue("writer", secure.Identity{Kind: secure.KindClient, Pair: "q", Scopes: secure.Write})
	s.must(err)
	tokens := secure.TokenFile(filepath.Join(dir, "tokens.yaml"))
	reader, err := tokens.New("reader", secure.Read)
	s.must(err)
	n, command := s.newNode(everyPort, []string{"--pair=q", "--data", t.TempDir(), "--tls-ca", own.CA, "--tls-cert", own.Cert, "--tls-key", own.Key, "--token-hashes", string(tokens)})
	_, err = s.Group.Start("q", nil, command[0], command[1:]...)
	s.must(err)
	s.awaitPorts(n)

	curl := func(protocol, path string, args ...string) string {
		return run(t, nil, "curl", append(args, "-sS", "-w", "%{http_code}", "--noproxy", "*", "--cacert", own.CA, "https://"+s.Address(protocol)+path)...)
	}
	const send = "Action=SendMessage&QueueUrl=q&MessageBody="
	contains(t, curl("http", "/v1/queues/q", "-d", "stranger"), "401")
	contains(t, curl("http", "/v1/queues/q", "-d", "reader", "-u", ":"+string(reader)), "403")
	contains(t, curl("http", "/v1/queues/q", "-d", "1", "--cert", writer.Cert, "--key", writer.Key), `"stored":1`)
	contains(t, curl("http", "/v1/queues/q", "-X", "DELETE", "--cert", writer.Cert, "--key", writer.Key), "403")
	contains(t, curl("http", "/"), "401")
	contains(t, curl("sqs", "/", "-d", send+"stranger"), "AccessDenied")
	contains(t, curl("sqs", "/", "-d", send+"2", "--cert", writer.Cert, "--key", writer.Key), "MessageId")
	for want, flags := range map[string]secure.Flags{"CLIENT_ERROR": {CA: own.CA}, stored: writer} {
		credentials, err := flags.Client()
		s.must(err)
		conn, err := credentials.Encrypt(s.Context, s.dial("kestrel"), s.Address("kestrel"))
		s.must(err)
		converse(t, conn, set("q", "3"), want)
	}
	same(t, "what was stored", curl("http", "/v1/queues/q?format=lines", "-u", ":"+string(reader)), "1\n2\n3\n200")

	plain, tokenFile := alone(t, onlyHTTP), filepath.Join(dir, "token")
	s.must(os.WriteFile(tokenFile, []byte(reader), 0o600))
	pull := []string{"replicate", "--once", "--from", s.Address("http"), "--from-tls-ca", own.CA, "--to", plain.Address("http")}
	contains(t, refusal(t, pull...), "401")
	contains(t, run(t, nil, os.Args[0], append(pull, "--from-token-file", tokenFile)...), "messages copied: 3;")
	contains(t, refusal(t, "serve", "--data", t.TempDir(), "--kestrel", "0.0.0.0:0"), "beyond loopback")
}
