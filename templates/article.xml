<?xml version="1.0" encoding="UTF-8"?>
<template>
  <description>Title, author, date and main text of any news or blog page</description>

  <page name="article">
    <record name="articles">
      <field name="title" meta="Article.headline">
        <or meta="ArticleTitle"/>
        <!-- og:title often has the site's name after the headline. -->
        <or xpath="//h1[string-length(normalize-space()) > 9][starts-with(normalize-space(//meta[@property='og:title']/@content), normalize-space())]"/>
        <or meta="og:title"/>
        <or css="article h1"/>
        <!-- The first h1 is often the site's logo. The headline is the one that the page's title begins with. -->
        <or xpath="//h1[string-length(normalize-space()) > 4][starts-with(normalize-space(//title), normalize-space())]"/>
        <or xpath="//h2[string-length(normalize-space()) > 4][starts-with(normalize-space(//title), normalize-space())]"/>
        <or css="h1"/>
        <or css="title"/>
      </field>
      <field name="author" meta="Article.author.name">
        <or meta="author" regex="^.*\p{L}.*"/>
        <or meta="dc.creator"/>
        <or meta="article:author" regex="^(?!https?:).*\p{L}.*"/>
        <or css="[rel~=author], [itemprop~=author]"/>
        <or css=".byline, .author" regex="^(?:(?i:by|von|par|por) |作者[:：] ?)?([^\n]{2,80})$"/>
        <or xpath="(//body//text()[not(parent::script)][re:test(., '(作者|记者|記者|著者) ?[:：] ?\S')])[1]"
            regex="(?:作者|记者|記者|著者) ?[:：] ?([^\s|，,）)]{2,20})"/>
        <or css="body" regex="(?:作者|记者|記者|著者) ?[:：] ?([^\s|，,）)]{2,20})"/>
        <or xpath="(//*[re:test(@class, '(^|[ _-])(author|autor|byline)([_-]+name)?( |$)')][normalize-space()][not(ancestor-or-self::*[re:test(@class, 'comment')] or .//input)])[1]"
            regex="^(?:(?i:by|von|par|por) )?([^\n|\d]{2,40}?) ?(?:\||$)"/>
        <replace regex="^(?i:by) " with=""/>
        <unique/>
        <join with=", "/>
      </field>
      <field name="date" type="date" meta="Article.datePublished">
        <or meta="article:published_time"/>
        <or meta="datePublished"/>
        <or meta="pubdate"/>
        <or meta="publishdate"/>
        <or meta="dc.date"/>
        <or meta="dcterms.created"/>
        <or meta="og:release_date"/>
        <or meta="date"/>
        <or css="article time[datetime]"/>
        <or css="time[datetime]"/>
        <or from="url" regex="/((?:19|20)\d\d[/-]\d\d[/-]\d\d)\b"/>
        <or css="body" regex="(?:发布|發布|发表|公開|掲載|投稿)(?:时间|時間|日期|日時|日) ?[:：]? ?((?:\d{4}|令和.{1,2})[-/.年]\d\d?[-/.月]\d\d?)"/>
        <or xpath="(//h1)[position() &lt; 4]/following::text()[normalize-space()][not(parent::script)][position() &lt; 12]"
            regex="(?:\d{4}|令和.{1,2})[-/年]\d\d?[-/月]\d\d?|\b20\d\d\.\d\d?\.\d\d?\b"/>
        <or from="main" regex="^.{0,200}?((?:\d{4}|令和.{1,2})[-/年]\d\d?[-/月]\d\d?)"/>
        <or xpath="(//body//*[re:test(concat(@class, ' ', @id), '(^|[ _-])(date|pubtime|published|byline|author)')][re:test(., '\d{4}')][not(ancestor-or-self::*[self::li or self::aside or re:test(@class, 'comment')])])[1]"
            regex="^.{0,80}?(\d{4}[-/.年]\d\d?[-/.月]\d\d?|\d\d? [A-Za-z]{3,9} \d{4}|[A-Za-z]{3,9}\.? \d\d?, \d{4})"/>
        <or css="body" regex="(?:日期|时间|更新日) ?[:：] ?((?:\d{4}|令和.{1,2})[-/.年]\d\d?[-/.月]\d\d?)"/>
      </field>
      <field name="text" from="main">
        <or meta="Article.articleBody"/>
        <or css="article"/>
        <or css="body"/>
        <drop css="nav, aside, footer, form > button, h1"/>
      </field>
    </record>
  </page>

  <example file="samples/article/news.html" url="https://news.example/2026/03/05/tram.html">
    <expect field="title">Night trams return in April</expect>
    <expect field="author">Transport desk</expect>
    <expect field="date">2026-03-05</expect>
    <expect field="text" contains="true">every twenty minutes</expect>
  </example>
</template>
