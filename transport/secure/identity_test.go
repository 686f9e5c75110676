package secure

import (
	"net/url"
	"testing"
)

func TestIdentities(t *testing.T) {
	for text, want := range map[string]Identity{
		"tandem://node/shop":                     {KindNode, "shop", All},
		"tandem://witness/shop?scopes=read":      {Kind: KindWitness},
		"tandem://client/shop?scopes=read+admin": {KindClient, "shop", Read | Admin},
		"tandem://server/shop":                   {KindServer, "shop", 0},
		"tandem://client/shop?scopes=root":       {},
		"tandem://client?scopes=read":            {},
		"tandem://owner/shop":                    {},
	} {
		if uri, _ := url.Parse(text); parseIdentity(uri) != want {
			t.Errorf("%s: got %#v", text, parseIdentity(uri))
		}
	}
}

func FuzzIdentity(f *testing.F) {
	f.Add("tandem://client/shop?scopes=read+write")
	f.Fuzz(func(t *testing.T, text string) {
		if uri, err := url.Parse(text); err == nil {
			if identity := parseIdentity(uri); parseIdentity(identity.URI()) != identity {
				t.Errorf("%#v does not come back from %s", identity, identity.URI())
			}
		}
	})
}
