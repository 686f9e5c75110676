package register

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"
)

const (
	etcdCallTimeout  = time.Second     // its leader and a majority must answer
	etcdLoginTimeout = 3 * time.Second // and hash a password, slowly by design
	maxEtcdReply     = 64 << 10
)

// etcdGateway calls etcd's v3 API as JSON over HTTP, which spares apps its client and gRPC.
type etcdGateway struct {
	access    EtcdAccess
	scheme    string
	transport *http.Transport
	loggedIn  bool   // the last login succeeded, or found that authentication is off
	token     string // from the last login
	cluster   string // the id in the first answer
}

func newEtcdGateway(access EtcdAccess) (*etcdGateway, error) {
	g := &etcdGateway{access: access, scheme: "http://"}
	g.transport = &http.Transport{IdleConnTimeout: time.Minute, DialContext: (&net.Dialer{Timeout: etcdLoginTimeout}).DialContext}
	if access.CA != "" {
		g.scheme, g.transport.DialTLSContext = "https://", g.dialTLS
	}
	return g, access.check()
}

func (g *etcdGateway) dialTLS(ctx context.Context, network, address string) (net.Conn, error) {
	credentials, err := g.access.credentials()
	if err != nil {
		return nil, err
	}
	return credentials.Transport().DialTLSContext(ctx, network, address)
}

// etcdRefusal is an answer that is not a success.
type etcdRefusal struct {
	status  int
	message string
}

func (r *etcdRefusal) Error() string { return fmt.Sprintf("%.200s (status %d)", r.message, r.status) }

func (r *etcdRefusal) says(words string) bool { return strings.Contains(r.message, words) }

// mayBeOfToken is generous, since versions differ in how they refuse a token
// that has expired, or is older than a change of roles.
// A full etcd is asked often, and must not be made to hash a password each time.
func (r *etcdRefusal) mayBeOfToken() bool {
	return r.status <= http.StatusInternalServerError && r.status != http.StatusTooManyRequests
}

// call logs in when it must.
func (g *etcdGateway) call(member, method string, request, reply any) error {
	if g.access.User == "" || g.loggedIn {
		err := g.post(member, method, etcdCallTimeout, request, reply)
		refusal, refused := errors.AsType[*etcdRefusal](err)
		if !g.loggedIn || !refused || !refusal.mayBeOfToken() {
			return err
		}
	}
	if err := g.logIn(member); err != nil {
		return fmt.Errorf("logging in as %s: %w", g.access.User, err)
	}
	return g.post(member, method, etcdCallTimeout, request, reply)
}

func (g *etcdGateway) logIn(member string) error {
	password, err := g.access.password()
	if err != nil {
		return err
	}
	var reply struct{ Token string }
	g.token = ""
	err = g.post(member, "auth/authenticate", etcdLoginTimeout, map[string]string{"name": g.access.User, "password": password}, &reply)
	refusal, refused := errors.AsType[*etcdRefusal](err)
	if refused && refusal.says("authentication is not enabled") {
		err = nil // as for etcd's own client. So nodes can have their users before it is turned on
	}
	g.token = reply.Token
	g.loggedIn = err == nil
	return err
}

func (g *etcdGateway) post(member, method string, timeout time.Duration, request, reply any) error {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, g.scheme+member+"/v3/"+method, bytes.NewReader(body))
	if err != nil {
		return err
	}
	post.Header.Set("Content-Type", "application/json")
	post.Header.Set("Grpc-Metadata-Hasleader", "true") // a member with no leader refuses at once
	if g.token != "" {
		post.Header.Set("Authorization", g.token)
	}
	response, err := g.transport.RoundTrip(post)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if body, err = io.ReadAll(io.LimitReader(response.Body, maxEtcdReply)); err != nil {
		return err
	}
	return g.parse(response.StatusCode, body, reply)
}

func (g *etcdGateway) parse(status int, body []byte, reply any) error {
	var common struct {
		Message string
		Header  struct {
			Cluster string `json:"cluster_id"`
		}
	}
	err := json.Unmarshal(body, &common)
	switch cluster := common.Header.Cluster; {
	case status != http.StatusOK && common.Message != "":
		return &etcdRefusal{status, common.Message}
	case status != http.StatusOK:
		return &etcdRefusal{status, string(bytes.TrimSpace(body))}
	case err != nil || cluster == "":
		// etcd leaves out what is empty, so any other server's {} would read as a missing register.
		return fmt.Errorf("the answer is not etcd's, or is over %d KiB", maxEtcdReply>>10)
	case g.cluster != "" && cluster != g.cluster:
		return fmt.Errorf("it is a member of cluster %.20s, and earlier answers came from cluster %.20s", cluster, g.cluster)
	}
	g.cluster = common.Header.Cluster
	return json.Unmarshal(body, reply)
}
