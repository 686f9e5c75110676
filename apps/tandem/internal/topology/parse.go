package topology

import (
	"cmp"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/tandem-platform/tandem/model"
)

const (
	formatVersion = "1"
	appsExample   = "apps: {shop: {package: .}}"
)

func parse(path string, text []byte, data string) (Topology, error) {
	r, dir := reader{path: path}, filepath.Dir(path)
	whole := r.document(text)
	if whole.value == nil {
		return Topology{}, r.problems.Err()
	}
	var apps []App
	ownData := "data"
	for _, e := range r.entries(whole, appsExample, keyword) {
		switch e.name {
		case "version":
			if version := r.text(e); version != formatVersion && version != "" {
				r.problems.Add(e.pos, "version %.20q is not known; this program reads version %s", version, formatVersion)
			}
		case "data":
			ownData = r.text(e)
		case "apps":
			apps = r.apps(e)
		default:
			r.unknown(e, "version", "data", "apps")
		}
	}
	if len(apps) == 0 && len(r.problems) == 0 {
		r.problems.Add(whole.pos, "there are no apps; add some, like %s", appsExample)
	}
	if !filepath.IsAbs(ownData) {
		ownData = filepath.Join(dir, ownData)
	}
	for i := range apps {
		apps[i].Data = filepath.Join(cmp.Or(data, ownData), apps[i].Name)
	}
	r.checkSubscriptions(apps)
	r.checkPorts(apps)
	return Topology{Dir: dir, Apps: sourcesFirst(apps)}, r.problems.Err()
}

// apps puts names in lower case: they name folders, and some systems tell no case apart.
func (r *reader) apps(of entry) (apps []App) {
	for _, e := range r.entries(of, appsExample, strings.ToLower) {
		if len(apps) == maxApps {
			r.problems.Add(e.pos, "%s is over the limit of %d apps", e.name, maxApps)
			break
		}
		apps = append(apps, r.app(e))
	}
	return apps
}

func (r *reader) app(of entry) App {
	app, before := App{Name: of.name, Pos: of.pos}, len(r.problems)
	for _, e := range r.entries(of, "{package: ./"+of.name+"}", keyword) {
		switch e.name {
		case "package":
			app.Package = r.text(e)
		case "command":
			app.Command = r.command(e)
		case "alone":
			app.Alone = r.boolean(e)
		case "shards":
			app.Shards = r.number(e, MaxShards, "")
		case "port":
			app.Port = r.number(e, MaxPort, ", or leave it out for a free one")
		case "settings":
			app.Flags = r.settings(e)
		case "subscribe":
			app.Subscriptions = r.subscriptions(e)
		case "call":
			app.Calls = r.subscriptions(e)
		default:
			r.unknown(e, "package", "command", "alone", "shards", "port", "settings", "subscribe", "call")
		}
	}
	if app.Shards > 1 && app.Port == 0 && len(r.problems) == before {
		r.problems.Add(of.pos, "%s needs a port, since its shards store their addresses", app.Name)
	}
	if app.Package != "" && len(app.Command) > 0 {
		r.problems.Add(of.pos, "%s has both a package and a command; keep one", app.Name)
	} else if app.Package == "" && len(app.Command) == 0 && len(r.problems) == before {
		r.problems.Add(of.pos, `%s has nothing to run; add "package: ./%[1]s", or a command`, app.Name)
	}
	return app
}

func (r *reader) command(e entry) []string {
	if e.value.Kind == yaml.SequenceNode {
		return r.texts(e)
	}
	line := r.text(e)
	if strings.ContainsAny(line, `'"`) {
		r.problems.Add(e.pos, "no shell reads the command; for quotes, write a list, like [program, \"an argument\"]")
	}
	return strings.Fields(line)
}

// number returns a whole number from 1 to most, or 0 after a mistake. The advice ends the report of one.
func (r *reader) number(e entry, most int, advice string) int {
	text := r.text(e)
	n, err := strconv.Atoi(text)
	if text != "" && (err != nil || n < 1 || n > most) {
		r.problems.Add(e.pos, "%s is %.20q; give a number from 1 to %d%s", e.name, text, most, advice)
		return 0
	}
	return n
}

func (r *reader) settings(of entry) (flags []Flag) {
	for _, e := range r.entries(of, "{sync: true}", keyword) {
		switch {
		case IsOwnFlag(e.name):
			r.problems.Add(e.pos, "each node is given its own %s; to move them, set the app's port, or the file's data", e.name)
		case e.name == "subscribe", e.name == "call":
			r.problems.Add(e.pos, "%s goes beside settings, like %[1]s: {CHANNEL: APP}", e.name)
		case strings.HasPrefix(e.name, "tls-"):
			r.problems.Add(e.pos, "these nodes are on loopback, without TLS; remove %s", e.name)
		default:
			for _, value := range r.texts(e) {
				if truth, known := truths[strings.ToLower(value)]; known && e.value.Style == 0 {
					value = strconv.FormatBool(truth)
				}
				flags = append(flags, Flag{Text: "--" + e.name + "=" + value, Name: e.name, Pos: e.pos})
			}
		}
	}
	return flags
}

func (r *reader) subscriptions(of entry) (subscriptions []Subscription) {
	for _, e := range r.entries(of, "{CHANNEL: APP}", strings.TrimSpace) {
		for _, app := range r.texts(e) {
			subscriptions = append(subscriptions, Subscription{Channel: e.name, App: strings.ToLower(app), Pos: e.pos})
		}
	}
	return subscriptions
}

func (r *reader) checkSubscriptions(apps []App) {
	var names []string
	for _, app := range apps {
		names = append(names, app.Name)
	}
	readers := map[[2]string]string{}
	for _, app := range apps {
		for _, c := range app.Calls {
			if c.App != "" && !slices.Contains(names, c.App) && len(r.problems) <= maxEntries {
				r.problems.Add(c.Pos, "there is no app %.64q; %s", c.App, model.Suggest(c.App, names))
			}
		}
		for _, s := range app.Subscriptions {
			switch source := [2]string{s.App, s.Channel}; {
			case s.App == "": // reported already
			case s.App == app.Name:
				r.problems.Add(s.Pos, "%s cannot subscribe to itself; name the app that sends on %s", app.Name, s.Channel)
			case !slices.Contains(names, s.App):
				r.problems.Add(s.Pos, "there is no app %.64q; %s", s.App, model.Suggest(s.App, names))
			case readers[source] != "":
				r.problems.Add(s.Pos, "%s already reads %s from %s; a channel has one subscriber", readers[source], s.Channel, s.App)
			default:
				readers[source] = app.Name
			}
			if len(r.problems) > maxEntries {
				return // more than are shown, and suggestions are dear
			}
		}
	}
}

func (r *reader) checkPorts(apps []App) {
	users := map[int]string{}
	for _, app := range apps {
		ports := app.Ports()
		if i := slices.IndexFunc(ports, func(port int) bool { return users[port] != "" }); i >= 0 {
			r.problems.Add(app.Pos, "%s and %s both need port %d; set their ports 100 apart", users[ports[i]], app.Name, ports[i])
		}
		for _, port := range ports {
			users[port] = app.Name
		}
	}
}
