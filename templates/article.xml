<?xml version="1.0" encoding="UTF-8"?>
<template>
  <description>Title, author, date and main text of any news or blog page</description>

  <page name="article">
    <record name="articles">
      <field name="title" from="title"/>
      <field name="author" from="author"/>
      <field name="date" from="date" type="date"/>
      <field name="text" from="main"/>
    </record>
  </page>

  <example file="samples/article/news.html" url="https://news.example/2026/03/05/tram.html">
    <expect field="title">Night trams return in April</expect>
    <expect field="author">Transport desk</expect>
    <expect field="date">2026-03-05</expect>
    <expect field="text" contains="true">every twenty minutes</expect>
  </example>
</template>
