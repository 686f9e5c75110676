package app

import "testing"

func TestANodeFindsItsPeerAmongBothAddresses(t *testing.T) {
	pods := []string{"shop-1.shop:7400", "shop-10.shop:7400"}
	for _, c := range []struct {
		addresses              []string
		listen, hostname, want string
	}{
		{pods, "0.0.0.0:7400", "shop-1", pods[1]},
		{pods, "0.0.0.0:7400", "SHOP-10.shop", pods[0]},
		{[]string{"box:7401", "box:7402"}, "0.0.0.0:7402", "box", "box:7401"},
		{[]string{"10.0.0.1:7400", "10.0.0.2:7400"}, "10.0.0.1:7400", "box", "10.0.0.2:7400"},
		{pods, "0.0.0.0:7400", "shop", ""},
		{pods, "0.0.0.0:7401", "shop-1", ""},
		{[]string{"shop.east:7400", "shop.west:7400"}, "0.0.0.0:7400", "shop", ""},
		{append(pods, "x:1"), "0.0.0.0:7400", "shop-1", ""},
	} {
		if got, err := otherOf(c.addresses, c.listen, c.hostname); got != c.want || (err == nil) != (c.want != "") {
			t.Errorf("%+v gives %q, error %v", c, got, err)
		}
	}
}
