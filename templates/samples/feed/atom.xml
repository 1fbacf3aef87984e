<?xml version="1.0" encoding="UTF-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <title>見本ブログ</title>
  <author><name>編集部</name></author>
  <entry>
    <id>tag:blog.example,2026:spring</id>
    <title>春の庭</title>
    <link rel="edit" href="/edit/1"/>
    <link href="/2026/spring"/>
    <updated>2026-03-05T00:30:00Z</updated>
    <content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><p>梅が咲きました。</p></div></content>
  </entry>
</feed>
