package egress

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	dns "golang.org/x/net/dns/dnsmessage"

	"warden/internal/config"
)

const (
	maxQueries  = 64 // answered at a time
	maxDatagram = 512
)

// ServeDNS answers the queries that arrive at conn, until it is closed.
func (n *Network) ServeDNS(conn net.PacketConn) {
	ServeQueries(conn, func(query []byte) []byte { return n.answer(query, maxDatagram) })
}

// ServeQueries replies to each datagram for which answer does not return nil.
func ServeQueries(conn net.PacketConn, answer func([]byte) []byte) {
	slots := make(chan struct{}, maxQueries)
	for {
		query := make([]byte, 1500)
		size, from, err := conn.ReadFrom(query)
		if err != nil {
			return
		}
		slots <- struct{}{}
		go func() {
			if reply := answer(query[:size]); reply != nil {
				_, _ = conn.WriteTo(reply, from)
			}
			<-slots
		}()
	}
}

// DNS answers the queries of one TCP connection.
func (n *Network) DNS(conn net.Conn) {
	defer conn.Close()
	for {
		var size uint16
		if binary.Read(conn, binary.BigEndian, &size) != nil {
			return
		}
		query := make([]byte, size)
		if _, err := io.ReadFull(conn, query); err != nil {
			return
		}
		reply := n.answer(query, 1<<16-1)
		if reply == nil {
			return
		}
		if _, err := conn.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(reply))), reply...)); err != nil {
			return
		}
	}
}

// answer returns the reply to a query, or nil if it is not one.
func (n *Network) answer(query []byte, limit int) []byte {
	var parser dns.Parser
	header, err := parser.Start(query)
	if err != nil || header.Response {
		return nil
	}
	q, err := parser.Question()
	if err != nil {
		return nil
	}
	reply := dns.Message{
		Header:    dns.Header{ID: header.ID, Response: true, RecursionDesired: header.RecursionDesired, RecursionAvailable: true},
		Questions: []dns.Question{q},
	}
	records, err := n.records(strings.TrimSuffix(q.Name.String(), "."), q.Type)
	if failed, ok := errors.AsType[*net.DNSError](err); ok && !failed.IsNotFound {
		reply.RCode = dns.RCodeServerFailure
	} else if err != nil {
		reply.RCode = dns.RCodeNameError
	}
	for _, body := range records {
		reply.Answers = append(reply.Answers, dns.Resource{Header: dns.ResourceHeader{Name: q.Name, Class: dns.ClassINET, TTL: 30}, Body: body})
	}
	packed, err := reply.Pack()
	if err != nil || len(packed) > limit {
		reply.Answers, reply.Truncated = nil, true
		packed, _ = reply.Pack()
	}
	return packed
}

func (n *Network) records(name string, kind dns.Type) (records []dns.ResourceBody, err error) {
	host, err := config.ParseHost(name)
	if err != nil || strings.ContainsAny(name, "*:[]") {
		return nil, errors.New("not a name")
	}
	granted := n.Grants(host)
	if !granted && host.Name != localhost && n.Ask == nil {
		if kind == dns.TypeA || kind == dns.TypeAAAA {
			return nil, n.deny(host, notAllowed)
		}
		return nil, errors.New(notAllowed)
	}
	ctx, cancel := context.WithTimeout(context.Background(), 15*time.Second)
	defer cancel()
	switch {
	case kind == dns.TypeA:
		// One IPv4 address stands for the name; the real connection may use any of them.
		addr, err := n.handle(ctx, host.Name, granted)
		if err != nil {
			return nil, err
		}
		records = append(records, &dns.AResource{A: addr.As4()})
	case kind == dns.TypeSRV && granted:
		_, services, _ := n.Resolve.LookupSRV(ctx, "", "", host.Name)
		for _, s := range services {
			if target, err := dns.NewName(s.Target); err == nil {
				records = append(records, &dns.SRVResource{Priority: s.Priority, Weight: s.Weight, Port: s.Port, Target: target})
			}
		}
	case kind == dns.TypeTXT && granted:
		texts, _ := n.Resolve.LookupTXT(ctx, host.Name)
		for _, text := range texts {
			record := &dns.TXTResource{}
			for part := range slices.Chunk([]byte(text), 255) {
				record.TXT = append(record.TXT, string(part))
			}
			records = append(records, record)
		}
	}
	if kind != dns.TypeA && len(records) > 0 {
		n.used(host)
	}
	return records, nil
}
