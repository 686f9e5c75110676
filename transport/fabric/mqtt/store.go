package mqtt

import "github.com/eclipse/paho.mqtt.golang/packets"

// noStore keeps nothing for a later connection. The broker sends again what was not acked.
type noStore struct{}

func (noStore) Open()                             {}
func (noStore) Put(string, packets.ControlPacket) {}
func (noStore) Get(string) packets.ControlPacket  { return nil }
func (noStore) All() []string                     { return nil }
func (noStore) Del(string)                        {}
func (noStore) Close()                            {}
func (noStore) Reset()                            {}
