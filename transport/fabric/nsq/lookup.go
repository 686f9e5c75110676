package nsq

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/transport/secure"
)

const maxLookupBytes = 16 << 20

// everyDaemon is nsqlookupd's path for all the nsqds that it knows.
const everyDaemon = "/nodes"

// daemonsWithTopic returns nsqlookupd's path for the nsqds that have the topic.
func (b *broker) daemonsWithTopic() string { return "/lookup?topic=" + url.QueryEscape(b.Topic) }

// daemons returns the addresses of nsqds. Each nsqlookupd may know only some, so all are asked, and one answer is enough.
func (b *broker) daemons(ctx context.Context, path string) ([]string, error) {
	if !b.lookupd {
		return b.Hosts, nil
	}
	found, failures := pace.Parallel(b.Hosts, func(host string) ([]string, error) {
		daemons, err := lookUp(ctx, host, path)
		if err != nil {
			return nil, fmt.Errorf("nsqlookupd at %s: %w", host, err)
		}
		return daemons, nil
	})
	if !slices.Contains(failures, nil) {
		return nil, errors.Join(failures...)
	}
	hosts := slices.Compact(slices.Sorted(slices.Values(slices.Concat(found...))))
	switch {
	case len(hosts) > maxHosts:
		return nil, fmt.Errorf("nsqlookupd names over %d nsqds", maxHosts)
	case b.Password != "" && b.TLS == nil && !slices.ContainsFunc(b.Hosts, isRemote) && slices.ContainsFunc(hosts, isRemote):
		// The URL was let through only because its own hosts are on loopback.
		return nil, errors.New("nsqlookupd names an nsqd beyond loopback, to which the secret would go in clear; add tls=true")
	}
	return hosts, nil
}

func isRemote(host string) bool { return !secure.IsLoopback(host) }

func lookUp(ctx context.Context, host, path string) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, greetTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+host+path, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/vnd.nsq; version=1.0")
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	return parseLookup(io.LimitReader(response.Body, maxLookupBytes))
}

func parseLookup(body io.Reader) (hosts []string, _ error) {
	var answer struct {
		Message   string
		Producers *[]struct {
			Host string `json:"broadcast_address"`
			Port uint16 `json:"tcp_port"`
		}
	}
	err := json.NewDecoder(body).Decode(&answer)
	if err == nil && answer.Message == "TOPIC_NOT_FOUND" {
		return nil, nil
	} else if err != nil || answer.Producers == nil {
		return nil, errors.New("it does not answer as nsqlookupd's HTTP port does")
	}
	for _, daemon := range *answer.Producers {
		hosts = append(hosts, net.JoinHostPort(daemon.Host, strconv.Itoa(int(daemon.Port))))
	}
	return hosts, nil
}
