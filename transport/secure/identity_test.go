package secure

import (
	"net/url"
	"testing"
)

func TestIdentities(t *testing.T) {
	for text, want := range map[string]Identity{
		"tandem://client/shop?scopes=write+channel:a+channel:b": {Kind: KindClient, Pair: "shop", Scopes: Write, Channels: "a,b"},
		"tandem://client/shop?scopes=admin+channel:a":           {},
		"tandem://client/shop?scopes=write+channel:":            {},
		"tandem://node/shop":                                    {Kind: KindNode, Pair: "shop", Scopes: All},
		"tandem://witness/shop?scopes=read":                     {Kind: KindWitness},
		"tandem://client/shop?scopes=read+admin":                {Kind: KindClient, Pair: "shop", Scopes: Read | Admin},
		"tandem://server/shop":                                  {Kind: KindServer, Pair: "shop", Scopes: 0},
		"tandem://client/shop?scopes=root":                      {},
		"tandem://client?scopes=read":                           {},
		"tandem://owner/shop":                                   {},
	} {
		if uri, _ := url.Parse(text); parseIdentity(uri) != want {
			t.Errorf("%s: got %#v", text, parseIdentity(uri))
		}
	}
}

func FuzzIdentity(f *testing.F) {
	f.Add("tandem://client/shop?scopes=read+write")
	f.Add("tandem://client/shop?scopes=write+channel:orders")
	f.Fuzz(func(t *testing.T, text string) {
		if uri, err := url.Parse(text); err == nil {
			if identity := parseIdentity(uri); parseIdentity(identity.URI()) != identity {
				t.Errorf("%#v does not come back from %s", identity, identity.URI())
			}
		}
	})
}
