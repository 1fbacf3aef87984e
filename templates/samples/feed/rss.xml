<?xml version="1.0" encoding="UTF-8"?>
<rss version="2.0">
  <channel>
    <title>Example News</title>
    <link>https://news.example/</link>
    <item>
      <title>Night trams return in April</title>
      <link>https://news.example/2026/03/05/tram.html</link>
      <pubDate>Thu, 05 Mar 2026 09:30:00 +0900</pubDate>
      <description>&lt;p&gt;Three lines will run &lt;b&gt;all night&lt;/b&gt;.&lt;/p&gt;</description>
    </item>
    <item>
      <title>Library opens on Sundays</title>
      <link>https://news.example/2026/03/04/library.html</link>
      <pubDate>Wed, 04 Mar 2026 17:00:00 +0900</pubDate>
    </item>
  </channel>
</rss>
