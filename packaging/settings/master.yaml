# Settings of drover-master.service, read at its start. `drover master --help` lists the keys.

home: /var/lib/drover-master/state

# To serve other machines, over TLS:
#http: ":7380"
#cluster: ":7381"

# How much each mirror's files may take:
#mirror-limit: 20GiB
