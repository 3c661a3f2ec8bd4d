package egress

import (
	"bufio"
	"context"
	_ "embed"
	"io"
	"net"
	"strings"

	"warden/internal/config"
)

// NodePreload is a script for Node's --require that sends each TCP connection to
// [Network.Direct], on the loopback port that WARDEN_EGRESS_PORT names. It is for
// sandboxes with no network of their own, since most Node clients ignore proxy variables.
//
//go:embed preload.cjs
var NodePreload string

// Direct carries a connection whose first line is the host:port that it is for.
func (n *Network) Direct(inside net.Conn) {
	line, _ := bufio.NewReader(byteAtATime{io.LimitReader(inside, 300)}).ReadString('\n')
	to, err := config.ParseHost(strings.TrimSuffix(line, "\n"))
	var outside net.Conn
	if err == nil && to.Port != 0 && !strings.HasPrefix(to.Name, "*") {
		outside, _ = n.Dial(context.Background(), to)
	}
	if outside == nil {
		turnAway(inside)
		return
	}
	Join(inside, outside)
}
