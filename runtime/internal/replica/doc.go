// Package replica decides who leads a pair, who may follow, and which records are stable.
//
// It is a state machine with no socket, disk, clock or randomness. Its caller
// reports what happens, calls Replica.Advance, and then makes the world match what
// the Replica says. A Replica has four parts:
//
//   - Calls is its blocking work, at the witness and on the disk.
//   - A Leader exists while the node leads, and tracks the backup.
//   - Follower joins a leader, and claims the lead when there is none.
//   - Sites is what it knows of the other site.
//
// The caller's duties:
//
//   - Release nothing of a record, and ack no input in it, until Stable covers it.
//   - Stamp records with Epoch, and make them only while Sites.Serving.
//   - Take the other site's records only while Sites.Relaying.
//   - Run each call from Calls.Next, one at a time, and report how it ended.
//   - Fsync without delay while WantsSync.
//   - Hang up on the peer, and ack nothing more, as soon as Linked is false.
//   - Send an Offer only while Follower.MayOffer, and only of a log that is all fsynced; or
//     else with its Transfer set, by a node that has not stopped following.
//   - While SeeksOriginal, ask the folder's last address what runs there.
//   - Once Follower.WantsSalvage, cut the journal at its damage, and start again.
//
// Against crashes, pauses and partitions, safety rests on the register alone, and
// timeouts only decide when to try a swap. An operator can also put back an old
// folder or register, or copy one. Then the register is not enough, so:
//
//   - A folder leads unaided only if it has recorded the swap that the register holds (folder.go).
//   - A node does not follow a leader that lacks its released records (history.go).
//   - A copy does not lead while its original answers (copy.go).
//   - An empty node founds a cluster only with an empty peer that sees the same register (obstacle.go).
//
// docs/failover.md and docs/sites.md give the rules and the reasons for them, and
// the scripts in testdata show each at work.
package replica
