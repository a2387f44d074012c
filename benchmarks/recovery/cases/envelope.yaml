# Arguments that are not one JSON object.
- request: 'Flights from BCN to MXP on 2027-02-11.'
  tool: search_flights
  sent: '{"origin": "BCN", "destination": "MXP", "date": "2027-0'
  right: {"origin": "BCN", "destination": "MXP", "date": "2027-02-11"}

- request: 'Tell the infra channel: Backups finished overnight'
  tool: send_message
  sent: '{"channel": "infra", "text": "Backups fin'
  right: {"channel": "infra", "text": "Backups finished overnight"}

- request: 'Invoice Wonka in GBP for 7 tins.'
  tool: create_invoice
  sent: '{"customer": "Wonka", "currency": "GBP", "lines": [{"item": "tin", "quantity": 7}'
  right: {"customer": "Wonka", "currency": "GBP", "lines": [{"item": "tin", "quantity": 7}]}

- request: 'Set the bedroom to 16 degrees.'
  tool: set_thermostat
  sent: '{''room'': ''bedroom'', ''celsius'': 16}'
  right: {"room": "bedroom", "celsius": 16}

- request: 'Turn on the kitchen light.'
  tool: set_light
  sent: '{"room": "kitchen", "on": True}'
  right: {"room": "kitchen", "on": true}

- request: 'Find closed tickets about fonts.'
  tool: find_tickets
  sent: '{query: "fonts", status: "closed"}'
  right: {"query": "fonts", "status": "closed"}

- request: 'Find tickets about latency.'
  tool: find_tickets
  sent: '{"query": "latency", "limit": NaN}'
  right: {"query": "latency"}

- request: 'Find tickets about dark mode.'
  tool: find_tickets
  sent: '["dark mode"]'
  right: {"query": "dark mode"}

- request: 'Fetch https://example.com/blog.'
  tool: fetch_page
  sent: '"https://example.com/blog"'
  right: {"url": "https://example.com/blog"}

- request: 'Set an alarm for 10:20.'
  tool: set_alarm
  sent: '"{\"time\": \"10:20\"}"'
  right: {"time": "10:20"}

- request: 'Show lines 1 to 5 of todo.md.'
  tool: read_lines
  sent: '{"path": "todo.md"}{"first": 1, "last": 5}'
  right: {"path": "todo.md", "first": 1, "last": 5}

- request: 'Start a timer for 8 minutes.'
  tool: start_timer
  sent: '{"duration": "PT8M"}{"duration": "PT8M"}'
  right: {"duration": "PT8M"}

- request: 'Tell the docs channel: Read the "Setup" page'
  tool: send_message
  sent: '{"channel": "docs", "text": "Read the "Setup" page"}'
  right: {"channel": "docs", "text": "Read the \"Setup\" page"}

- request: 'Book Pisa for 2, 2027-09-14 to 2027-09-15.'
  tool: book_hotel
  sent: '{"city": "Pisa" "check_in": "2027-09-14", "check_out": "2027-09-15", "guests": 2}'
  right: {"city": "Pisa", "check_in": "2027-09-14", "check_out": "2027-09-15", "guests": 2}
