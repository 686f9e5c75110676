package gateway

import (
	"encoding/json"
	"net/http"
	"slices"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/model/jsonform"
	"github.com/tandem-platform/tandem/model/openapi"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/client"
	"github.com/tandem-platform/tandem/transport/secure"
)

// get makes a query whose fields are a request's parameters. It calls with only the scope
// to read, so a GET changes nothing even if the primary's build has another handler.
func (g *Gateway) get(w http.ResponseWriter, r *http.Request) error {
	c, err := g.channelOf(r)
	if err != nil {
		return err
	}
	message, err := c.messageOf(r)
	if err != nil {
		return err
	}
	if !slices.Contains(g.queries, message.ID) {
		w.Header().Set("Allow", http.MethodPost)
		return refuse(http.StatusMethodNotAllowed, "use POST here, since %s is not a query", message.Name)
	}
	text, err := jsonOfParameters(r, message)
	if err != nil {
		return err
	}
	payload, err := g.parseMessage(message.Name, text)
	if err != nil {
		return err
	}
	if err := g.requests.take(); err != nil {
		return err
	}
	defer g.requests.give()
	w.Header().Set("Cache-Control", "no-store")
	p := proxy{gateway: g, response: w, request: r}
	return callAndAnswer(p, c.callers[secure.Read], (*client.Caller).Call, "", transport.Message{Type: message.ID, Payload: payload})
}

func jsonOfParameters(r *http.Request, message *model.Struct) ([]byte, error) {
	var names []string
	for _, f := range message.Fields {
		names = append(names, f.Name, f.FirstName())
	}
	names = slices.Compact(names)
	query, err := queryOf(r, names...)
	if err != nil {
		return nil, err
	}
	b := []byte{'{'}
	for _, name := range slices.DeleteFunc(names, func(name string) bool { return !query.Has(name) }) {
		if len(b) > 1 {
			b = append(b, ',')
		}
		b = append(jsonform.AppendString(b, name), ':')
		field := message.Fields[slices.IndexFunc(message.Fields, func(f model.Field) bool { return f.Name == name || f.Was == name })]
		switch text := query.Get(name); {
		case !openapi.IsStructured(field.Type) && field.Type.Unwrapped().Kind != model.Bool:
			b = jsonform.AppendString(b, text)
		case json.Valid([]byte(text)):
			b = append(b, text...)
		default:
			return nil, refuse(http.StatusBadRequest, "%s: want the JSON of a %v, found %.60q", name, field.Type, text)
		}
	}
	return append(b, '}'), nil
}
