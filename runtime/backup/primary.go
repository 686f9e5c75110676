package backup

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"time"

	"github.com/tandem-platform/tandem/internal/pace"
	"github.com/tandem-platform/tandem/runtime/admin"
	"github.com/tandem-platform/tandem/runtime/internal/cut"
	"github.com/tandem-platform/tandem/transport"
)

const (
	maxAnswerBytes = 1 << 20
	// answerTimeout is longer than a node takes to refuse a step.
	answerTimeout = 15 * time.Second
	// statusTimeout gets past a hung node, whose peer may be the primary.
	statusTimeout = 3 * time.Second
)

// primary is the client of one pair's primary: see package cut.
type primary struct {
	node admin.Node
	// The steps share a connection, so that no handshake lengthens the pause.
	transport *http.Transport
	part      cut.Part
}

// findPrimaries returns the primary of each cluster among the nodes.
func findPrimaries(ctx context.Context, pairs [][]admin.Node) ([]*primary, error) {
	primaries, failures := pace.Parallel(pairs, func(nodes []admin.Node) (*primary, error) { return findPrimary(ctx, nodes) })
	if err := errors.Join(failures...); err != nil {
		return nil, err
	}
	for i, p := range primaries {
		first := slices.IndexFunc(primaries, func(other *primary) bool { return other.part.Cluster == p.part.Cluster })
		if first < i {
			return nil, fmt.Errorf("%v and %v are of the same pair; list its nodes together, with a comma between them", pairs[first], pairs[i])
		}
	}
	return primaries, nil
}

// findPrimary passes over nodes that are down. It takes only the nodes of one
// pair, since a pair that was all down could otherwise be left out unnoticed.
func findPrimary(ctx context.Context, nodes []admin.Node) (*primary, error) {
	ctx, cancel := context.WithTimeout(ctx, statusTimeout)
	defer cancel()
	statuses, failures := pace.Parallel(nodes, func(node admin.Node) (admin.Status, error) { return node.Status(ctx) })
	p := new(primary)
	var epoch uint64
	for i, status := range statuses {
		if status.Cluster == "" {
			continue
		}
		if p.part.Cluster != "" && status.Cluster != p.part.Cluster {
			return nil, fmt.Errorf("%v are not the nodes of one pair; put a slash between pairs", nodes)
		}
		p.part.Cluster = status.Cluster
		if status.Role == admin.Primary && status.Epoch > epoch {
			p.node, epoch = nodes[i], status.Epoch
		}
	}
	if epoch == 0 {
		return nil, errors.Join(fmt.Errorf("there is no primary among %v", nodes), errors.Join(failures...))
	}
	p.transport = p.node.Credentials.Transport()
	p.transport.ResponseHeaderTimeout = answerTimeout
	return p, nil
}

// open takes a step, and returns the body of its answer.
func (p *primary) open(ctx context.Context, path string, step cut.Request) (io.ReadCloser, error) {
	body, err := json.Marshal(step)
	if err != nil {
		return nil, err
	}
	request, err := p.node.Credentials.NewRequest(ctx, http.MethodPost, transport.WithHost(p.node.Address), path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	response, err := p.transport.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("%v: %w", p.node, err)
	}
	if response.StatusCode/100 == 2 {
		return response.Body, nil
	}
	defer response.Body.Close()
	return nil, fmt.Errorf("%v: %.500s", p.node, reasonOf(response))
}

func reasonOf(response *http.Response) string {
	if response.StatusCode == http.StatusNotFound {
		return "this node cannot take part in a backup of a system; upgrade it"
	}
	text, _ := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes)) // a part of the reason is better than none
	var failure struct {
		Error string `json:"error"`
	}
	err := json.Unmarshal(text, &failure)
	if err == nil && failure.Error != "" {
		return failure.Error
	}
	return string(bytes.TrimSpace(text))
}

// take takes a step, and keeps the description in its answer if there is one.
func (p *primary) take(ctx context.Context, path string, step cut.Request) error {
	body, err := p.open(ctx, path, step)
	if err != nil {
		return err
	}
	defer body.Close()
	text, err := io.ReadAll(io.LimitReader(body, maxAnswerBytes))
	if err == nil && path != cut.ReleasePath {
		p.part = cut.Part{}
		err = json.Unmarshal(text, &p.part)
	}
	if err != nil {
		return fmt.Errorf("%v: %w", p.node, err)
	}
	return nil
}
