<?xml version="1.0" encoding="UTF-8"?>
<template>
  <description>The entries of RSS and Atom feeds</description>

  <page name="feed">
    <record name="entries" xpath="//item | //entry" key="id" required="true">
      <field name="title" xpath="title[@type='text']">
        <or xpath="title | dc:title">
          <!-- RSS cannot say whether a title is HTML, so only what is plainly markup is read as such. -->
          <replace regex="(?i)&lt;/?(?:a|b|i|u|em|strong|span|font|br|p|div|img|code|sup|sub)(?:\s[^&lt;&gt;=]*=[^&lt;&gt;]*|\s*/?)&gt;" with=""/>
          <replace text="&lt;" with="&amp;lt;"/>
          <strip-tags/>
        </or>
      </field>
      <field name="link" required="false" type="url" xpath="link[not(@rel) or @rel='alternate']">
        <or xpath="guid[not(@isPermaLink='false')][starts-with(normalize-space(), 'http')]"/>
        <or xpath="@rdf:about"/>
      </field>
      <field name="published" required="false" type="datetime" xpath="pubDate | published | issued">
        <or xpath="dc:date"/>
        <or xpath="updated | modified | created"/>
      </field>
      <field name="author" required="false" xpath="author/name">
        <or xpath="dc:creator"/>
        <or xpath="author"/>
        <or xpath="../author/name"/>
      </field>
      <!-- Atom says which texts are HTML. One that says nothing is plain, unless it has an end tag or an entity. -->
      <field name="summary" required="false" xpath="summary[@type='text' or @type='text/plain']">
        <or xpath="summary[not(@type)][not(re:test(., '&lt;/\w+>|&lt;(br|img|p)\b|&amp;#?\w+;'))]"/>
        <or xpath="description | summary"><strip-tags/></or>
        <or xpath="content[@type='text' or @type='text/plain']"/>
        <or xpath="content | content:encoded"><strip-tags/></or>
      </field>
      <field name="content" required="false" type="html" xpath="content | content:encoded"/>
      <field name="id" xpath="guid | id">
        <or xpath="link[not(@rel) or @rel='alternate']/@href"/>
        <or xpath="link"/>
        <or xpath="title"/>
      </field>
    </record>
  </page>

  <example file="samples/feed/rss.xml" url="https://news.example/rss.xml">
    <expect count="2"/>
    <expect field="title" row="1">Night trams return in April</expect>
    <expect field="published" row="1">2026-03-05T09:30:00+09:00</expect>
    <expect field="summary" row="1">Three lines will run all night.</expect>
  </example>
  <example file="samples/feed/atom.xml" url="https://blog.example/atom.xml">
    <expect field="title">春の庭</expect>
    <expect field="link">https://blog.example/2026/spring</expect>
    <expect field="author">編集部</expect>
  </example>
</template>
