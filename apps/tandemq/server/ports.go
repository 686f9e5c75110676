package server

func newPorts() []*port {
	return []*port{
		{protocol: new(httpPort), name: "http", usual: ":8080", help: "streams, monitoring and the web page"},
		{protocol: new(kestrelPort), name: "kestrel", usual: ":22133", help: "Kestrel's memcache protocol"},
		{protocol: new(sqsPort), name: "sqs", usual: ":9324", help: "SQS"},
	}
}
