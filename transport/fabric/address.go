package fabric

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/tandem-platform/tandem/model"
	"github.com/tandem-platform/tandem/transport"
	"github.com/tandem-platform/tandem/transport/secure"
)

const maxURLBytes = 4 << 10

// Address is a topic's URL, taken apart for a Driver.
type Address struct {
	Hosts          []string // each HOST:PORT
	Topic          string   // the path, without its first slash
	User, Password string
	TLS            *tls.Config       // nil for none; it has no ServerName
	Params         map[string]string // those of Driver.Params that were given
}

// Number returns the value of a numeric parameter, which must be from low to high. If the URL does not
// have the parameter, Number returns otherwise.
func (a Address) Number(param string, otherwise, low, high int) (int, error) {
	text, given := a.Params[param]
	if !given {
		return otherwise, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < low || n > high {
		return 0, fmt.Errorf("%s must be a number from %d to %d", param, low, high)
	}
	return n, nil
}

// Topic is a place on a broker, and the form that messages have there.
type Topic struct {
	Broker
	name        string
	scheme      string
	path        string
	json        bool
	messageName string // of plain JSON
	group       string
	filter      string
	keyed       bool
	resume      string // the operator's choices
}

// String returns the URL without its credentials and parameters.
func (t *Topic) String() string { return t.name }

func (t *Topic) choices() choices {
	parsed, _ := parseChoices(t.resume) // Parse has checked them
	return parsed
}

// Parse reads SCHEME://[USER:PASSWORD@]HOST:PORT[,HOST:PORT...]/TOPIC[?PARAMETERS],
// and the files that it names. Its errors never quote a password.
func Parse(text string, drivers ...Driver) (*Topic, error) {
	scheme, rest, found := strings.Cut(text, "://")
	if !found || len(text) > maxURLBytes {
		return nil, fmt.Errorf("a topic is SCHEME://HOST:PORT/NAME, in up to %d bytes", maxURLBytes)
	}
	driver, err := choose(scheme, drivers)
	if err != nil {
		return nil, err
	}
	address, err := parseAddress(rest)
	if err != nil {
		return nil, err
	}
	t := &Topic{name: scheme + "://" + strings.Join(address.Hosts, ",") + "/" + address.Topic, scheme: driver.Scheme, path: address.Topic, keyed: driver.Keyed}
	err = t.takeParams(&address, driver, scheme == driver.TLSScheme)
	if err == nil {
		t.Broker, err = driver.Open(address)
	}
	if err != nil {
		return nil, fmt.Errorf("%v: %w", t, err)
	}
	return t, nil
}

func choose(scheme string, drivers []Driver) (Driver, error) {
	var schemes []string
	for _, driver := range drivers {
		if scheme != "" && (scheme == driver.Scheme || scheme == driver.TLSScheme) {
			return driver, nil
		}
		schemes = append(schemes, driver.Scheme+"://")
	}
	return Driver{}, fmt.Errorf("this program has no driver for the URL's scheme; it has %s", strings.Join(schemes, ", "))
}

// parseAddress quotes nothing: in a malformed URL, any part may be a password.
// url.Parse would, and takes only one host.
func parseAddress(text string) (a Address, err error) {
	authority, rest, _ := strings.Cut(text, "/")
	if strings.Contains(rest, "@") {
		return a, errors.New("in the URL, write a password's / as %2F, and an @ after the host as %40")
	}
	if at := strings.LastIndexByte(authority, '@'); at >= 0 {
		user, password, _ := strings.Cut(authority[:at], ":")
		a.User, err = url.PathUnescape(user)
		if err == nil {
			a.Password, err = url.PathUnescape(password)
		}
		authority = authority[at+1:]
	}
	path, query, _ := strings.Cut(rest, "?")
	topic, pathErr := url.PathUnescape(path)
	params, queryErr := url.ParseQuery(query)
	if err != nil || pathErr != nil || queryErr != nil {
		return a, errors.New("the URL has a % without two hexadecimal digits, or a ; among its parameters")
	}
	for host := range strings.SplitSeq(authority, ",") {
		host = transport.WithHost(host)
		_, port, _ := net.SplitHostPort(host)
		if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 {
			return a, errors.New("each of the URL's hosts must be HOST:PORT")
		}
		a.Hosts = append(a.Hosts, host)
	}
	a.Topic = topic
	a.Params = map[string]string{}
	if topic == "" {
		return a, errors.New("the URL names no topic after its hosts")
	}
	for name, values := range params {
		a.Params[name] = values[len(values)-1]
	}
	return a, nil
}

// takeParams leaves only the driver's own in the address.
func (t *Topic) takeParams(a *Address, driver Driver, encrypted bool) error {
	known := slices.Clone(driver.Params)
	var refusal error
	take := func(name string, choices ...string) string {
		value, given := a.Params[name]
		if given && len(choices) > 0 && !slices.Contains(choices, value) {
			refusal = fmt.Errorf("%s must be %s", name, strings.Join(choices, " or "))
		}
		delete(a.Params, name)
		known = append(known, name)
		return value
	}
	t.json = take("format", "binary", "json") == "json"
	t.messageName = take("type")
	t.group = take("group")
	t.filter = take("filter")
	resume := take("resume")
	ca := take("ca")
	cert := take("cert")
	key := take("key")
	passwordFile := take("password-file")
	encrypted = take("tls", "true", "false") == "true" || encrypted || ca+cert+key != ""
	insecure := take("insecure", "true", "false") == "true"
	for name := range a.Params {
		if !slices.Contains(driver.Params, name) {
			return fmt.Errorf("unknown parameter %.40q; %s", name, model.Suggest(name, known))
		}
	}
	if refusal == nil {
		t.resume = resume
		_, refusal = parseChoices(resume)
	}
	if refusal == nil && passwordFile != "" {
		var content []byte
		content, refusal = os.ReadFile(passwordFile)
		a.Password = strings.TrimRight(string(content), "\r\n")
	}
	switch {
	case refusal == nil && encrypted:
		a.TLS, refusal = loadTLS(ca, cert, key)
	case a.Password != "" && !insecure && slices.ContainsFunc(a.Hosts, func(host string) bool { return !secure.IsLoopback(host) }):
		return errors.New("the password would cross the network in clear; add tls=true, or insecure=true")
	}
	return refusal
}

func loadTLS(ca, cert, key string) (*tls.Config, error) {
	config := &tls.Config{MinVersion: tls.VersionTLS12}
	if ca != "" {
		authorities, err := os.ReadFile(ca)
		if err != nil {
			return nil, fmt.Errorf("ca: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("ca: %s holds no certificate in PEM", ca)
		}
	}
	if cert+key == "" {
		return config, nil
	}
	// Each connection reads the files, so a renewed certificate needs no restart.
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		pair, err := tls.LoadX509KeyPair(cert, key)
		if err != nil {
			return nil, fmt.Errorf("cert and key: %w", err)
		}
		return &pair, nil
	}
	_, err := config.GetClientCertificate(nil)
	return config, err
}
